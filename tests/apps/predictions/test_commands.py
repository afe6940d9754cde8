import csv
import json
import os
import signal
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from django.core.management import call_command
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from cnn_service import read_manifest
from readerstudy.apps.predictions.slice_folder import read_lesions
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role
from tests.support import studies
from tests.support.models import slice_folder, tiny_resnet
from tests.support.product import MANAGE, Product, wait_for

pytestmark = pytest.mark.django_db


def run(*arguments):
    call_command(*map(str, arguments))


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def scores(path):
    return {row["lesion_id"]: float(row["score"]) for row in rows(path)}


def test_a_killed_training_goes_on_and_another_installation_knows_its_patients(tmp_path):
    data, out, here = (
        slice_folder(tmp_path / "data"),
        tmp_path / "out",
        Product(tmp_path / "here", OMP_NUM_THREADS="1"),
    )
    arguments = ["train", "zonal-cnn", data, "--out", out, "--steps", "6", "--sequences", "adc", "--json"]
    with subprocess.Popen([sys.executable, MANAGE, *arguments], env=here.environment) as first:
        wait_for(lambda: any(out.glob("checkpoints*/*-1")))
        first.send_signal(signal.SIGKILL)
    assert not (out / "manifest.json").exists()
    resumed = here.run(*arguments)
    assert "fold 1" not in resumed.stderr

    out_of_fold = rows(out / "out_of_fold.csv")
    assert list(out_of_fold[0]) == ["lesion_id", "truth", "score"]
    auc = roc_auc_score(
        [int(row["truth"]) for row in out_of_fold], [float(row["score"]) for row in out_of_fold]
    )
    assert json.loads(resumed.stdout)["out_of_fold"][0]["auc"]["value"] == pytest.approx(auc)
    assert not any(path.is_dir() or b"MRN" in path.read_bytes() for path in out.iterdir())

    run("predict", out, data, "--out", tmp_path / "elsewhere.csv")
    assert scores(tmp_path / "elsewhere.csv") == pytest.approx(scores(out / "out_of_fold.csv"), abs=1e-5)


def test_prediction_needs_no_truth_and_follows_ids_not_order(informer, tmp_path, capsys):
    def muddle(rows, arrays):
        rows.reverse()
        for row in rows:
            row["patient"] = f"renamed {row.pop('clin_sig') * 0} {row['patient']}"

    run("train", "zonal-cnn", slice_folder(tmp_path / "first"), "--out", tmp_path / "out")
    run(
        "predict",
        tmp_path / "out",
        slice_folder(tmp_path / "second", 10, 14, muddle),
        "--out",
        tmp_path / "p.csv",
    )
    assert list(scores(tmp_path / "p.csv").items()) == [(f"L{n}", 0) for n in range(23, 13, -1)]
    assert "4 lesions of new patients got the mean of all folds, and 6 of training" in capsys.readouterr().err


def test_the_grade_group_that_counts_is_applied_and_recorded(informer, tmp_path):
    def grade(rows, arrays):
        for n, row in enumerate(rows):
            row["grade_group"] = "" if n == 0 or not row["clin_sig"] else 2 + n % 2

    run(
        "train",
        "zonal-cnn",
        slice_folder(tmp_path / "data", change=grade),
        "--out",
        tmp_path / "out",
        "--grade-group",
        3,
    )
    truth = {row["lesion_id"]: row["truth"] for row in rows(tmp_path / "out" / "out_of_fold.csv")}
    assert "L0" not in truth
    assert [name for name in truth if truth[name] == "1"] == ["L3", "L9", "L15"]
    assert read_manifest(tmp_path / "out").card.provenance.significant_grade_group == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda rows, arrays: arrays.update(adc=1000 * arrays["adc"]),
            "row 2: its adc slice has values outside",
        ),
        (lambda rows, arrays: arrays.update(t2=arrays["t2"][:, :16]), r"t2 has the shape \(20, 16, 32\)"),
        (lambda rows, arrays: arrays.update(lesion_id=arrays["lesion_id"].astype(object)), "text array"),
        (lambda rows, arrays: rows[3].update(lesion_id="L0"), "row 5: its lesion_id is used twice"),
        (lambda rows, arrays: rows[3].update(lesion_id="other"), "row 5: its lesion_id is not in"),
        (lambda rows, arrays: rows[3].update(zone="left"), "row 5: the zone must be"),
        (lambda rows, arrays: rows[3].update(patient=""), "row 5: it names no patient"),
        (lambda rows, arrays: rows[3].update(clin_sig="maybe"), "row 5: the truth must be"),
        (lambda rows, arrays: [row.update(clin_sig=0) for row in rows], "one class only"),
    ],
)
def test_a_faulty_folder_is_refused_with_its_cause(informer, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        run("train", "zonal-cnn", slice_folder(tmp_path / "data", change=change), "--out", tmp_path / "out")


def test_a_bundle_refuses_input_of_another_kind(informer, tmp_path):
    slices, volumes = slice_folder(tmp_path / "data"), studies.filled_cohort().name
    without_ktrans = slice_folder(
        tmp_path / "biparametric", change=lambda _, arrays: arrays["ktrans"].fill(np.nan)
    )
    run("train", "zonal-cnn", slices, "--out", tmp_path / "of-slices")
    run("train", "zonal-cnn", volumes, "--out", tmp_path / "of-volumes")
    for bundle, data, cause in [
        ("of-slices", volumes, "trained on a folder of equalised slices"),
        ("of-volumes", slices, "trained on volumes"),
        ("of-slices", without_ktrans, "needs Ktrans"),
        ("data", slices, "not a model bundle"),
        ("of-slices", "nowhere", "no cohort called nowhere"),
    ]:
        with pytest.raises(InputError, match=cause):
            run("predict", tmp_path / bundle, data, "--out", tmp_path / "p.csv")
    assert not (tmp_path / "p.csv").exists()


def test_every_real_lesion_gets_a_score_from_patches_centred_on_it(real_data, tmp_path):
    run("train", "zonal-cnn", real_data / "prostatex-lesions", "--out", tmp_path, "--steps", 1)
    manifest = read_manifest(tmp_path)
    whole = manifest.card.out_of_fold[0]
    assert (manifest.card.patients, whole.lesions, whole.significant) == (161, 257, 59)
    assert len(set(scores(tmp_path / "out_of_fold.csv").values())) == 257

    lesions = read_lesions(real_data / "prostatex-lesions", manifest.recipe.preprocessing)
    source = np.load(real_data / "prostatex-lesions" / "patches.npz")["adc"][0, 15, 16]
    assert norm.cdf(6 * (lesions[0].patches[Role.ADC][0, 12, 12] - 0.5)) == pytest.approx(source, abs=1e-4)


def test_simulated_sites_are_compared_and_called_simulated(tmp_path, capsys):
    run("simulate_sites", "--patients", 4)
    run("train", "unrouted-cnn", "simulated-site-b", "--out", tmp_path / "out", "--steps", 1)
    assert read_manifest(tmp_path / "out").recipe.sequences[-1] is Role.DCE
    with pytest.raises(InputError, match="needs DCE enhancement"):
        run("predict", tmp_path / "out", "simulated-site-a", "--out", tmp_path / "p.csv")
    capsys.readouterr()
    weights = tiny_resnet(tmp_path / "weights")
    with mock.patch.dict(os.environ):
        run(
            "compare_sites",
            "resnet-50",
            "simulated-site-a",
            "simulated-site-b",
            "--shuffles",
            2,
            "--weights",
            weights,
            "--json",
        )
    found = json.loads(capsys.readouterr().out)
    assert found["simulated"]
    assert [one["sequences"] for one in found["results"]] == ["T2 axial, ADC", "T2 axial", "ADC"]
