"""The three radiomics systems, on small made-up inputs whose right answers are known."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest

import cnn_service
from cnn_service import Lesion, Monitor, bundle
from cnn_service.families import FAMILIES
from cnn_service.pixelwise import learning as pixel_learning
from cnn_service.pixelwise import reporting as pixel_reporting
from cnn_service.pixelwise.maps import Pixels
from cnn_service.places import Place
from cnn_service.prediction import score
from cnn_service.simulated_biopsy import CATEGORY
from cnn_service.simulated_biopsy.learning import lars_selection, reproducible
from cnn_service.system import Judged
from cnn_service.training import cross_validate
from cnn_service.zone_classifiers import PAST_CORNER, SPECIFICITY, operating_points
from cnn_service.zone_classifiers.learning import balanced, correlation_selection
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.radiomics.pixelwise import Aligned
from readerstudy.stats.metrics import Auc
from readerstudy.tables.measures import ADC, MEASURES, T2
from tests.support.phantoms import quick

SYSTEMS = ["zone-classifiers", "simulated-biopsy", "pixelwise"]
FINE = Grid.from_steps((40, 40, 1), (-10, -10, 0), np.diag([0.5, 0.5, 3]))
COARSE = Grid.from_steps((12, 12, 12), (-6, -6, -6), np.eye(3))


@dataclass(frozen=True)
class Noise:
    """An exam of noise, with a dark spot at the origin where it has cancer."""

    number: int
    darkness: float

    @property
    def key(self):
        return repr(self)

    def _images(self, grid, count):
        offsets = grid.position_lps_mm(np.moveaxis(np.indices(grid.size[::-1])[::-1], 0, -1))
        noise = np.random.default_rng(self.number).uniform(0.4, 0.9, (count, *grid.size[::-1]))
        return (noise - self.darkness * (np.linalg.norm(offsets, axis=-1) < 3.5)).astype(np.float32)

    def t2_and_bias(self):
        return Volume(500 * self._images(COARSE, 1)[0], COARSE), Volume(np.zeros((12, 12, 12)), COARSE)

    def aligned(self):
        return Aligned(FINE, *self._images(FINE, 3), np.ones((1, 40, 40), bool))


def cohort(family, patients, signal=1.0):
    """A patient has two lesions that are exact twins, so a model that saw one would know the other."""
    lesions, labels = [], []
    for number in range(patients):
        is_cancer, rng = number % 2 == 1, np.random.default_rng(number)
        measures = dict(zip(MEASURES, rng.normal(size=7), strict=True))
        measures[ADC] -= 4 * signal * is_cancer
        scan = Noise(number, 0.3 * signal * is_cancer)
        given = {
            "zone-classifiers": {"measures": measures},
            "simulated-biopsy": {"place": Place(scan, [(0, 0, -4), (0, 0, 4)]), "measures": {CATEGORY: 3}},
            "pixelwise": {"place": Place(scan, [(0, 0, 0)])},
        }[family]
        lesions += [Lesion(f"{number}{twin}", f"patient {number}", [], "PZ", **given) for twin in "ab"]
        labels += [is_cancer] * 2
    return lesions, labels


def recipe_of(family):
    # Forests, which would remember a twin.
    return quick(cnn_service.recipe_for(family, "" if family == "zone-classifiers" else "forest"))


def out_of_fold_auc(family, lesions, labels):
    fitted = cross_validate(recipe_of(family), lesions, labels, 0, Monitor())
    scores = [one.value for one in score(fitted.ensemble, lesions, lambda share: None)]
    return Auc(np.array([scores]), np.array(labels), np.arange(len(labels))).values[0]


@pytest.mark.parametrize("family", SYSTEMS)
def test_true_labels_are_learnt_and_shuffled_ones_give_chance(family):
    lesions, labels = cohort(family, 60)
    assert out_of_fold_auc(family, lesions[:28], labels[:28]) > 0.9
    # Each kind of patient gets each label equally often. The AUC's standard error is then 0.075.
    shuffled = [number // 4 % 2 == 1 for number in range(len(labels))]
    assert out_of_fold_auc(family, lesions, shuffled) < 0.65


@pytest.mark.parametrize("family", SYSTEMS)
def test_nothing_of_a_left_out_patient_reaches_their_folds_weights(family):
    lesions, labels = cohort(family, 10)
    before = cross_validate(recipe_of(family), lesions, labels, 0, Monitor()).ensemble.folds
    changed = [*cohort(family, 2, signal=1.3)[0], *lesions[4:]]
    after = cross_validate(recipe_of(family), changed, labels, 0, Monitor()).ensemble.folds
    assert [a.weights_sha256 == b.weights_sha256 for a, b in zip(before, after, strict=True)] == [
        "patient 1" in fold.patient_keys for fold in before
    ]


def test_a_stopped_training_keeps_its_finished_folds_and_a_damaged_recipe_is_refused(tmp_path, monkeypatch):
    (lesions, labels), recipe, kept = cohort("pixelwise", 4), recipe_of("pixelwise"), {}
    first = cnn_service.train(lesions, labels, tmp_path / "a", recipe, 0, Monitor(checkpoints=kept))
    monkeypatch.setattr(pixel_learning, "learn", None)
    again = cnn_service.train(lesions, labels, tmp_path / "b", recipe, 0, Monitor(checkpoints=kept))
    assert again.out_of_fold == first.out_of_fold == cnn_service.predict(tmp_path / "a", lesions)
    manifest = json.loads((tmp_path / "a" / bundle.MANIFEST).read_text())
    manifest["recipe"]["settings"] = {}
    with pytest.raises(InputError, match="damaged"):
        bundle.parse_manifest(json.dumps(manifest).encode())


def test_correlation_selection_drops_noise_and_a_copy():
    rng = np.random.default_rng(0)
    first, second, noise = rng.normal(size=(3, 500))
    features = np.column_stack([noise, first, first * 2, second, np.ones(500)])
    assert correlation_selection(features, first + second > 0).tolist() == [1, 3]


def test_smote_evens_the_classes_with_points_between_the_rare_ones():
    features = np.array([[0, 0], [1, 1000], *([5 + n, 0] for n in range(6))], float)
    grown, labels = balanced(features, np.arange(8) < 2, seed=0)
    assert (labels.sum(), len(labels)) == (6, 12)
    np.testing.assert_allclose(grown[labels, 1], 1000 * grown[labels, 0], atol=1e-6)


def test_operating_points_follow_the_training_thresholds_and_the_radiologists_mean_specificity():
    variants = [{SPECIFICITY: s, PAST_CORNER: s - 0.85} for s in (0.1, 0.5, 0.7, 0.8, 0.9)]
    calls = np.array([[0, 0, 0, 0, 1], [0, 1, np.nan, np.nan, 1]])
    points = operating_points(variants, calls, np.arange(5) == 4)
    assert {name: own.tolist() for name, own in points.items()} == {
        "50% specificity": [0, 1, 1, 1, 1],
        "the radiologists' specificity": [0, 0, 0, 1, 1],
        "the ideal corner": [0, 0, 0, 0, 1],
    }


def test_a_measure_that_many_lack_is_dropped_by_name_and_a_few_such_lesions_are_left_out(tmp_path):
    lesions, labels = cohort("zone-classifiers", 12)

    def without(lesion, name, cause):
        rest = {key: value for key, value in lesion.measures.items() if key != name}
        return replace(lesion, measures=rest, missing={**lesion.missing, name: cause})

    lesions[:8] = [without(lesion, T2, "a urine reference") for lesion in lesions[:8]]
    lesions[0] = without(lesions[0], ADC, "the ADC series")
    card = cnn_service.train(lesions, labels, tmp_path, recipe_of("zone-classifiers")).manifest.card
    assert "T2 over urine was not used: 8 of 24 lesions lack a urine reference." in card.notes
    assert "1 of 24 lesions lack the ADC series and were left out." in card.notes
    with pytest.raises(InputError, match="needs the ADC series for 0a"):
        cnn_service.predict(tmp_path, lesions)
    with pytest.raises(InputError, match=r"needs 5 patients .* one class has 4"):
        cnn_service.train(lesions[8:], labels[8:], tmp_path / "few", recipe_of("zone-classifiers"))


def test_the_icc_filter_wants_absolute_agreement():
    rng = np.random.default_rng(0)
    first = rng.normal(size=(40, 4)) * [1, 1, 1, 0]
    second = first + rng.normal(size=(40, 4)) * [0.2, 2, 0.2, 0] + [0, 0, 2, 0]
    assert reproducible(np.array([first, second])).tolist() == [True, False, False, False]


def test_lars_takes_the_strongest_feature_first_and_stops_soon_after_the_real_ones():
    features = np.random.default_rng(0).normal(size=(400, 30))
    truth = 2 * features[:, 7] - features[:, 3] > 0
    order, count = lars_selection(features * np.arange(1, 31), truth, np.arange(400) // 4, 20, seed=0)
    assert order[:2].tolist() == [7, 3]
    assert 2 <= count < 15
    assert not len(lars_selection(features * 0, truth, np.arange(400), 3, seed=0)[0])


def test_instance_weights_make_a_small_lesion_count_as_much_as_a_large_one():
    sizes = [(10, True), (90, True), (500, False)]
    instances = [pixel_learning.Instance(np.full((n, 1), n, np.float32), label) for n, label in sizes]
    features, truth, weights = pixel_learning.balanced(instances, most=1000, seed=0)
    assert (truth.sum(), (~truth).sum()) == (100, 100)
    assert [weights[features[:, 0] == n].sum() for n, _ in sizes] == pytest.approx([50, 50, 100])


def test_a_points_score_is_gaussian_weighted():
    pixels = Pixels(Noise(0, 0).aligned())
    spike = np.zeros(pixels.gland.shape)
    spike[0, 10, 10] = 1
    at_centre, at_2_mm, far = (pixels.score_at(spike, (x, 0, 0)) for x in (0, 2, 7))
    assert at_centre == pytest.approx(1 / (2 * np.pi * 2**2), rel=0.02)
    assert (at_2_mm / at_centre, far) == pytest.approx((np.exp(-0.5), 0))


@pytest.mark.parametrize(("offset_mm", "false_positives"), [(5, 0), (6, 0), (7, 1)])
def test_a_local_maximum_is_a_false_positive_only_beyond_6_mm(monkeypatch, offset_mm, false_positives):
    def one_hill(pixels, folds, learners, where):
        hill = np.exp(-np.square(pixels.positions_lps_mm(pixels.gland)).sum(axis=1) / 8).reshape(where.shape)
        return dict.fromkeys(learners, hill)

    monkeypatch.setattr(Pixels, "probabilities", one_hill)
    recipe = recipe_of("pixelwise")
    lesions = [Lesion("", "patient", [], "PZ", place=Place(Noise(0, 0), [(offset_mm, 0, 0)]))]
    columns = FAMILIES["pixelwise"].columns(recipe, {}, lesions)
    scores = [cnn_service.Score("", 0, "", 1, (), {name: own[0] for name, own in columns.items()})]
    _, marks = pixel_reporting.free_response(
        Judged(recipe, lesions, [True], scores, [[]], 0), lambda share: None
    )
    assert [mark.lesion for mark in marks if mark.reader == "XGBoost"] == ["0", *[""] * false_positives]
