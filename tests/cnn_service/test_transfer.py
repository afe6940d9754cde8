from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from cnn_service import Lesion, families, recipe_for
from cnn_service.bundle import Ensemble, Fold
from cnn_service.contract import Fit
from cnn_service.evaluation import Cases
from cnn_service.saliency import saliency
from cnn_service.shuffling import shuffled_labels
from cnn_service.transfer import Site, compare_sites
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role
from tests.support.models import Informer

RECIPE = recipe_for(preset="single-slice", sequences="t2+adc")
SPOT = np.s_[0, 6:8, 17:19]


class OneSpot(Informer):
    """Learns whether one spot of ADC is bright or dark in cancer."""

    fits = 0

    def fit(self, recipe, lesions, labels, seed, watch):
        self.fits += 1
        watch.progress(0)
        return Fit({"slope": 9 * np.sign([np.corrcoef(self._spots(lesions), labels)[0, 1]])})

    def score(self, recipe, weights, lesions):
        return 1 / (1 + np.exp(-weights["slope"] * (self._spots(lesions) - 0.5)))

    def _spots(self, lesions):
        return np.array([lesion.patches[Role.ADC][SPOT].mean() for lesion in lesions])


@pytest.fixture(autouse=True)
def family(monkeypatch):
    monkeypatch.setitem(families.FAMILIES, "zonal-cnn", OneSpot())
    return families.FAMILIES["zonal-cnn"]


def site(name, contrast, size=40):
    rng = np.random.default_rng(ord(name))
    labels, lesions = [n % 2 == 0 for n in range(size)], []
    for n, label in enumerate(labels):
        t2, adc = rng.uniform(0.45, 0.55, (2, 1, 25, 25)).astype(np.float32)
        adc[SPOT] = 0.5 + contrast * (label - 0.5) + rng.normal(0, 0.07)
        zone = "AS" if n < 3 else "TZ" if n < 12 else "PZ"
        lesions.append(Lesion(f"{name}{n}", f"{name}{n}", [], zone, {Role.T2_AXIAL: t2, Role.ADC: adc}))
    return Site(name, lesions, labels)


def aucs(matrix):
    return {(row.trained_on, c.tested_on): c.performance.auc.value for row in matrix.rows for c in row.cells}


def test_a_model_that_learns_its_sites_contrast_fails_where_that_is_reversed(family):
    a, b = site("A", 0.2), site("B", -0.2)
    (found,) = compare_sites([a, b], [RECIPE], seed=0, shuffles=19)
    whole, pz, tz, anterior = found.matrices
    at_a, at_b = (roc_auc_score(one.labels, family._spots(one.lesions)) for one in (a, b))
    expected = {("A", "A"): at_a, ("A", "B"): at_b, ("B", "A"): 1 - at_a, ("B", "B"): 1 - at_b}
    assert {cell: aucs(whole)[cell] for cell in expected} == pytest.approx(expected)
    assert len(aucs(whole)) == 9

    move = whole.moves[0]
    assert (move.home, move.away) == ("A", "B")
    assert (move.against_home.auc.value, move.against_local.auc.value) == pytest.approx(
        (at_a - at_b, 1 - 2 * at_b)
    )
    assert move.against_home.auc.p < 0.01
    assert pz.rows[0].cells[0].performance.lesions == 28
    assert tz.moves[0].against_home.auc.p is None
    assert anterior.rows[0].cells[0].performance.auc is None

    at_home, _, pooled = found.shuffle_tests
    assert (at_home.auc.observed, at_home.auc.p) == pytest.approx((at_a, 1 / 20))
    assert at_home.auc.shuffled_mean == pytest.approx(0.5, abs=0.1)
    assert pooled.auc.p > 0.2


def test_a_patient_whom_two_sites_share_is_not_scored_by_a_fold_that_saw_them(monkeypatch):
    monkeypatch.setitem(families.FAMILIES, "zonal-cnn", Informer())
    first = site("A", 0.2, 12)
    first = replace(first, lesions=[replace(one, fingerprints=[one.lesion_id]) for one in first.lesions])
    again = Site(
        "B", [replace(one, patient_key=f"B{one.patient_key}") for one in first.lesions], first.labels
    )
    checkpoints = {}
    compare_sites([first, again], [RECIPE], 0, 0, checkpoints=checkpoints)
    assert [np.frombuffer(scores).tolist() for scores in checkpoints.values()] == [[0] * 24] * 3


def test_a_comparison_that_was_stopped_repeats_no_finished_run(family):
    sites, checkpoints = [site("A", 0.2, 12)], {}

    def stop_halfway(share, step):
        if share >= 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        compare_sites(sites, [RECIPE], 0, 3, stop_halfway, checkpoints)
    family.fits = 0
    resumed = compare_sites(sites, [RECIPE], 0, 3, checkpoints=checkpoints)
    assert family.fits <= 3 * 5
    assert resumed == compare_sites(sites, [RECIPE], 0, 3)


def test_a_site_of_one_class_is_named():
    with pytest.raises(InputError, match="B: No lesion is labelled significant"):
        compare_sites([site("A", 0.2), replace(site("B", 0.2), labels=[False] * 40)], [RECIPE], 0, 0)


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=1, max_size=25), st.integers(0, 99))
def test_a_shuffle_keeps_each_sites_mix_of_patients(rows, seed):
    patient, truth = map(np.array, zip(*rows, strict=True))
    shuffled = shuffled_labels(truth, patient, patient % 2, np.random.default_rng(seed))
    before, after = (
        Counter((number % 2, *sorted(labels[patient == number])) for number in set(patient))
        for labels in (truth, shuffled)
    )
    assert before == after


def test_a_difference_between_separate_sites_has_the_variance_of_both():
    truth, rng = np.arange(400) % 2 == 0, np.random.default_rng(0)
    cases, scores = Cases(truth, np.arange(400), ["PZ"] * 400), rng.normal(0.5 * truth, 0.5)
    here, there = (np.where(side, scores, np.nan) for side in (np.arange(400) < 200, np.arange(400) >= 200))
    widths = [np.ptp(cases.performance(one).auc.ci) for one in (here, there)]
    assert np.ptp(cases.difference(here, there).auc.ci) == pytest.approx(np.hypot(*widths), rel=0.05)


@pytest.mark.parametrize("sign", [1, -1])
def test_saliency_finds_the_spot_that_the_known_patients_own_fold_uses(sign):
    lesion = site("A", 0.6).lesions[0]
    folds = [Fold(1, [lesion.patient_key], [], ""), Fold(2, [], [], "")]
    weights = [{"slope": np.array([slope])} for slope in (sign, -9 * sign)]
    effects = saliency(Ensemble(RECIPE, folds, weights), lesion, float)
    assert np.unravel_index((sign * effects[Role.ADC]).argmax(), (9, 9)) == (2, 6)
    assert not effects[Role.T2_AXIAL].any()
