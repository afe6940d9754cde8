"""What each released format version stored opens whole in this one."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pydicom
import pytest
from django.core.management import call_command

from readerstudy.apps.backups.archive import FORMAT_VERSION
from tests.support.product import Product

ROOT = Path(__file__).parents[2]
# The commit of each version before the present one, which is this tree's.
COMMITS = {1: "89b484c1055b475a1d64d45ac1f175cd907259c0"}


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def made(request, tmp_path_factory):
    """By that version's own code."""
    source, folder = ROOT, tmp_path_factory.mktemp("made")
    if request.param < FORMAT_VERSION:
        source = tmp_path_factory.mktemp("source")
        subprocess.run(
            ["git", "archive", "-o", source / "tree.zip", COMMITS[request.param]], cwd=ROOT, check=True
        )
        shutil.unpack_archive(source / "tree.zip", source)
    freeze = [sys.executable, "-m", "tests.formats.freeze", folder]
    subprocess.run(freeze, cwd=source, env=os.environ | {"PYTHONPATH": str(source)}, check=True)
    return folder


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def images(folder):
    return sorted(
        (list(one.ImagePositionPatient), one.PixelData) for one in map(pydicom.dcmread, folder.rglob("*.dcm"))
    )


@pytest.mark.parametrize("stored_as", ["home", "backup"])
def test_it_gives_the_export_that_it_gave_then(made, stored_as, tmp_path):
    then = shutil.copytree(made, tmp_path / "then")
    product = Product(then / stored_as, READERSTUDY_PSEUDONYM_KEY="the tests' key")
    if stored_as == "backup":
        assert "no longer match" not in product.run("restore", then / "backup.zip").stdout
    product.run("export_study", "study", "--out", tmp_path / "export")
    product.run("export_cases", "cohort", "--out", tmp_path / "cases")
    assert "is sound" in product.run("verify_audit").stdout

    for name in ("ratings", "readings", "cases", "panel", "results/estimates", "results/comparisons"):
        old, new = (rows(folder / "export" / f"{name}.csv") for folder in (then, tmp_path))
        assert [{column: row[column] for column in old[0]} for row in new] == old, name
    assert len(images(then / "cases")) == 90
    assert images(tmp_path / "cases") == images(then / "cases")


@pytest.mark.django_db
def test_the_models_have_their_migrations():
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)
