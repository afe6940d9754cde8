import io
import json
import shutil
import zipfile
from dataclasses import replace

import pytest

from cnn_service import Provenance, bundle, predict, train
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role


@pytest.fixture(scope="module")
def lesions(make_lesion):
    return [make_lesion(n) for n in range(4)]


@pytest.fixture(scope="module")
def original(lesions, quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    train(lesions, [0, 1] * 2, folder, quick.only([Role.ADC]), provenance=Provenance(sites=["St Anne"]))
    (folder / "out_of_fold.csv").write_text("lesion_id,truth,score\nL0,0,0.5\n")
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_a_zip_holds_no_truth_and_gives_the_same_scores(original, lesions, tmp_path):
    content = bundle.zipped(original)
    names = zipfile.ZipFile(io.BytesIO(content)).namelist()
    assert names == ["manifest.json", "fold-1.safetensors", "fold-2.safetensors"]
    assert [one.significant for one in bundle.read_manifest(original).card.out_of_fold] == [2, None]
    (tmp_path / "bundle.zip").write_bytes(content)
    bundle.unzip(tmp_path / "bundle.zip", tmp_path)
    assert predict(tmp_path, lesions) == predict(original, lesions)


def test_a_zip_of_the_training_folder_gives_up_only_the_bundle(original, tmp_path, monkeypatch):
    archive = shutil.make_archive(tmp_path / "zipped", "zip", original.parent, original.name)
    (into := tmp_path / "into").mkdir()
    bundle.unzip(archive, into)
    assert {path.suffix for path in into.iterdir()} == {".json", ".safetensors"}
    monkeypatch.setattr(bundle, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="more than the limit"):
        bundle.unzip(archive, into)
    with pytest.raises(InputError, match="no zip"):
        bundle.unzip(original / "manifest.json", into)


def test_another_folds_weights_are_refused(folder, lesions):
    shutil.copy(folder / "fold-1.safetensors", folder / "fold-2.safetensors")
    with pytest.raises(InputError, match=r"fold-2\.safetensors"):
        predict(folder, lesions)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda fields: fields.clear(), "damaged"),
        (lambda fields: fields.update(format_version=2), "format 2"),
        (lambda fields: fields.update(folds=[]), "damaged"),
        (lambda fields: fields["folds"][0].update(number=2), "damaged"),
        (lambda fields: fields["card"].update(patients="many"), "damaged"),
        (lambda fields: fields["recipe"].update(family="other"), "no model called"),
        (lambda fields: fields["recipe"]["preprocessing"]["shapes"].update(adc=[9999] * 3), "damaged"),
        (lambda fields: fields["recipe"]["preprocessing"].update(width_mm=0), "damaged"),
        (lambda fields: fields["recipe"]["settings"].update(filters=10**6), "not those of the network"),
        (lambda fields: fields["recipe"]["settings"].update(filters=3), "not those of the network"),
    ],
)
def test_a_damaged_or_newer_manifest_is_refused(folder, lesions, change, cause):
    fields = json.loads((folder / "manifest.json").read_text())
    change(fields)
    (folder / "manifest.json").write_text(json.dumps(fields))
    with pytest.raises(InputError, match=cause):
        predict(folder, lesions)


@pytest.mark.parametrize(
    ("site", "is_simulated", "counts"),
    [("St Bruno", False, True), (" st  ANNE", False, False), ("", False, False), ("St Bruno", True, False)],
)
def test_only_real_exams_of_another_named_site_lift_the_cards_warning(original, site, is_simulated, counts):
    card = bundle.read_manifest(original).card
    assert card.site_note.startswith("It has only ever been tested at its own site")
    tested = replace(card, tests=[bundle.CohortTest("cohort", site, is_simulated, [], [])])
    assert bool(tested.site_note) != counts
