import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cnn_service import Lesion, Monitor, cut, families, monitor, predict, read_manifest, recipe_for, train
from cnn_service.sequences import narrowed
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role
from readerstudy.simulation.cohort import mixed_lesions, plan_cohort
from readerstudy.simulation.scanner import TINY, scan
from tests.support.models import Informer, with_settings

LABELS = [number % 3 == 0 for number in range(24)]


@pytest.fixture(scope="module")
def lesions(make_lesion):
    """Eight patients of three lesions with the same pixels. The third is filed under another key."""
    return [
        replace(
            make_lesion(n // 3, f"P{n // 3}" + "-again" * (n % 3 == 2), [f"F{n // 3}"], ["PZ", "AS"][n % 2]),
            lesion_id=f"L{n}",
        )
        for n in range(24)
    ]


@pytest.fixture(scope="module")
def trained(lesions, quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    return folder, train(lesions, LABELS, folder, quick, seed=3)


def test_no_patient_is_scored_by_a_fold_that_saw_them(lesions, quick, tmp_path, monkeypatch):
    monkeypatch.setitem(families.FAMILIES, "zonal-cnn", Informer())
    out_of_fold = train(lesions, LABELS, tmp_path, quick).out_of_fold
    assert {score.value for score in out_of_fold} == {0}
    assert {score.fold for score in out_of_fold} == {1, 2, 3, 4, 5}

    for known_by in ({"patient_key": "elsewhere"}, {"fingerprints": ["new exam"]}):
        assert [predict(tmp_path, [replace(lesion, **known_by)])[0] for lesion in lesions] == out_of_fold
    # The informer does tell: four of five folds have seen a patient who cannot be recognised.
    stranger = replace(lesions[0], patient_key="elsewhere", fingerprints=[])
    assert predict(tmp_path, [stranger])[0].value == pytest.approx(0.8)
    linked = predict(tmp_path, [stranger, replace(lesions[1], patient_key="elsewhere")])
    assert [score.value for score in linked] == [0, 0]


def test_a_new_patient_gets_the_mean_of_all_folds(trained, make_lesion):
    folder, training = trained
    new = make_lesion(99, zone="CZ")
    as_known = [replace(new, patient_key=fold.patient_keys[0]) for fold in training.manifest.folds]
    score, *by_fold = predict(folder, [new, *as_known])
    assert (score.fold, score.head) == (None, "TZ/AS")
    assert len({other.value for other in by_fold}) == 5
    assert score.value == pytest.approx(np.mean([other.value for other in by_fold]))


def test_a_patient_whom_every_fold_has_seen_is_refused(trained, make_lesion):
    folder, training = trained
    first, second = training.manifest.folds[:2]
    with pytest.raises(InputError, match=r"L99.*every fold has seen them"):
        predict(folder, [make_lesion(99, first.patient_keys[0], second.fingerprints[:1])])


def test_training_is_repeatable_from_its_seed(trained, lesions, quick, tmp_path):
    assert train(lesions, LABELS, tmp_path / "same", quick, seed=3) == trained[1]
    assert train(lesions, LABELS, tmp_path / "other", quick, seed=4).out_of_fold != trained[1].out_of_fold


def test_the_manifest_reads_back_without_torch_and_names_no_lesion(trained):
    folder, training = trained
    assert read_manifest(folder) == training.manifest
    card = training.manifest.card
    assert (card.patients, card.out_of_fold[0].lesions, card.out_of_fold[0].significant) == (8, 24, 8)
    assert '"L1"' not in (folder / "manifest.json").read_text()
    script = "import cnn_service, pathlib, sys; cnn_service.read_manifest(pathlib.Path(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'torch' not in sys.modules", folder], check=True)


def test_a_bundle_is_never_overwritten(trained, lesions, quick):
    with pytest.raises(InputError, match="already holds a model"):
        train(lesions, LABELS, trained[0], quick)


def test_unknown_truth_is_not_taken_as_negative(lesions, quick, tmp_path):
    with pytest.raises(InputError, match="L0 has no yes/no truth"):
        train(lesions, [None, *LABELS[1:]], tmp_path, quick)


def test_cancelling_leaves_nothing(lesions, quick, tmp_path):
    shares = []

    def cancel_at_half(done):
        shares.append(done)
        if done >= 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(lesions, LABELS, tmp_path, quick, monitor=Monitor(cancel_at_half))
    assert shares == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5])
    assert not list(tmp_path.iterdir())


def test_a_rare_sequence_is_used_for_none(make_lesion, quick, tmp_path):
    lesions = [make_lesion(n, without=[Role.KTRANS] * (n == 0)) for n in range(4)]
    manifest = train(lesions, [True, True, False, False], tmp_path, quick).manifest
    assert set(quick.sequences) - set(manifest.recipe.sequences) == {Role.KTRANS}
    assert "Ktrans was not used: it is missing for 1 of 4 lesions." in manifest.card.notes
    assert predict(tmp_path, [make_lesion(9)]) == predict(tmp_path, [make_lesion(9, without=[Role.KTRANS])])


def test_a_sequence_that_the_lesions_to_score_lack_is_not_relied_on(lesions, make_lesion, quick, tmp_path):
    biparametric = [make_lesion(99, without=[Role.KTRANS])]
    train(lesions, LABELS, tmp_path, quick, to_score=biparametric)
    assert predict(tmp_path, biparametric)[0].gaps == ()


def test_ktrans_is_taken_before_enhancement(make_lesion):
    recipe = recipe_for()
    both, raw = make_lesion(0, recipe=recipe), make_lesion(1, without=[Role.KTRANS], recipe=recipe)
    assert narrowed(recipe, [both])[0].sequences[-2:] == (Role.DWI, Role.KTRANS)
    assert narrowed(recipe, [both, raw])[0].sequences[-2:] == (Role.DWI, Role.DCE)


def test_a_lesion_with_a_gap_is_scored_but_never_learnt_from(make_lesion, quick, tmp_path, monkeypatch):
    monkeypatch.setitem(families.FAMILIES, "zonal-cnn", Informer())
    lesions = [make_lesion(n, without=[Role.ADC] * (n == 0)) for n in range(24)]
    assert train(lesions, LABELS, tmp_path, quick).out_of_fold[0].gaps == (Role.ADC,)
    strangers = [replace(lesion, patient_key="elsewhere") for lesion in lesions[:2]]
    assert [score.value for score in predict(tmp_path, strangers)] == [0, pytest.approx(0.8)]


def test_input_of_another_protocol_or_preparation_is_refused(trained, lesions, make_lesion):
    with pytest.raises(InputError, match=r"needs Ktrans.*: L98, L99\."):
        predict(trained[0], [make_lesion(n, without=[Role.KTRANS] * (n > 97)) for n in (97, 98, 99)])
    with pytest.raises(InputError, match=r"needs T2 axial or .*: L99\."):
        predict(trained[0], [*lesions, make_lesion(99, without=Role)])
    own = lesions[0].patches[Role.ADC]
    for foreign in (np.zeros((1, 32, 32)), 1000 * own, np.nan * own):
        with pytest.raises(InputError, match=r"L0.*own preprocessing"):
            predict(trained[0], [replace(lesions[0], patches={**lesions[0].patches, Role.ADC: foreign})])


def test_five_patients_train_on_two_folds_and_the_card_says_why(make_lesion, quick, tmp_path):
    zones, labels = ["PZ", "AS", "TZ", "TZ", "PZ", "PZ", "TZ", "PZ"], [1, 0, 0, 0, 1, 1, 0, 0]
    lesions = [make_lesion(n, patient, zone=zones[n]) for n, patient in enumerate("abccddde")]
    training = train(lesions, labels, tmp_path, quick)
    notes = training.manifest.card.notes
    assert notes[0].startswith("2 folds were used, not 5: only 2 patients have a lesion labelled significant")
    assert notes[-1].startswith("In 2 of 2 folds the TZ/AS head did not have both classes")
    assert training.out_of_fold[0].fold != training.out_of_fold[4].fold


def stopping_at(share, checkpoints):
    def stop(done):
        if done >= share:
            raise InterruptedError

    return Monitor(stop, checkpoints=checkpoints)


def test_a_run_that_is_stopped_within_a_fold_goes_on_to_the_same_weights(
    lesions, quick, tmp_path, monkeypatch
):
    monkeypatch.setattr(monitor, "SAVE_EVERY_S", 0)
    recipe, checkpoints, shares = with_settings(quick.only([Role.ADC]), steps=4, members=2), {}, []
    with pytest.raises(InterruptedError):
        train(lesions, LABELS, tmp_path, recipe, monitor=stopping_at(0.5, checkpoints))
    resumed = train(
        lesions, LABELS, tmp_path, recipe, monitor=Monitor(shares.append, checkpoints=checkpoints)
    )
    assert shares[0] == pytest.approx(0.55)
    assert resumed == train(lesions, LABELS, tmp_path / "unbroken", recipe)


def test_a_checkpoint_is_not_used_once_the_data_have_changed(trained, lesions, quick, tmp_path):
    checkpoints = {}
    with pytest.raises(InterruptedError):
        train(lesions, [*LABELS[1:], True], tmp_path, quick, 3, stopping_at(0.5, checkpoints))
    assert len(checkpoints) == 2
    assert train(lesions, LABELS, tmp_path, quick, 3, Monitor(checkpoints=checkpoints)) == trained[1]


def test_the_cards_auc_is_that_of_the_out_of_fold_scores(trained):
    whole = trained[1].manifest.card.out_of_fold[0]
    assert whole.auc.value == pytest.approx(
        roc_auc_score(LABELS, [one.value for one in trained[1].out_of_fold])
    )


def test_it_tells_phantom_lesions_apart_and_shuffled_labels_give_chance(tmp_path):
    recipe = with_settings(recipe_for(sequences="t2+adc"), steps=40, filters=4)
    lesions, labels = [], []
    for patient in plan_cohort(mixed_lesions(90), 36):
        volumes = {series.role: series.volumes[0] for series in scan(patient, TINY)}
        patches = cut(volumes, [lesion.position_lps_mm for lesion in patient.lesions], recipe.preprocessing)
        for lesion, own in zip(patient.lesions, patches, strict=True):
            lesions.append(Lesion(str(len(lesions)), patient.patient_id, [], lesion.zone, own))
            labels.append(lesion.significant)
    shuffled = np.random.default_rng(0).permutation(labels).tolist()
    learnt, chance = (
        train(lesions, truth, tmp_path / name, recipe).manifest.card.out_of_fold[0].auc
        for name, truth in (("true", labels), ("shuffled", shuffled))
    )
    assert learnt.ci[0] > 0.6
    assert chance.ci[0] < 0.5 < chance.ci[1]
