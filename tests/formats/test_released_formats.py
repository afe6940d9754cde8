"""What each released format version stored opens whole in this one."""

import csv
import shutil
from pathlib import Path

import pydicom
import pytest
from django.core.management import call_command

from readerstudy.apps.backups.archive import FORMAT_VERSION
from tests.support.product import Product


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def images(folder):
    return sorted(
        (list(one.ImagePositionPatient), one.PixelData) for one in map(pydicom.dcmread, folder.rglob("*.dcm"))
    )


@pytest.mark.parametrize("stored_as", ["home", "backup"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_gives_the_export_that_it_gave_then(version, stored_as, tmp_path):
    then = tmp_path / "then"
    shutil.unpack_archive(Path(__file__).with_name(f"{version}.zip"), then)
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
