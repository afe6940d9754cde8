from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cnn_service import Lesion
from cnn_service.contract import ZONES
from cnn_service.folds import patients_of, split
from readerstudy.errors import InputError


def lesion(patient, zone="PZ", fingerprints=()):
    return Lesion("L", str(patient), fingerprints, zone, {})


def test_a_chain_of_keys_and_fingerprints_is_one_patient():
    marks = [("a", ["x"]), ("b", ["y"]), ("c", ["x", "y"]), ("b", []), ("x", []), ("d", ["z"])]
    assert patients_of([lesion(key, fingerprints=f) for key, f in marks]).tolist() == [0, 0, 0, 0, 1, 2]


@given(
    st.lists(st.tuples(st.integers(0, 12), st.sampled_from(ZONES), st.booleans()), min_size=6, max_size=40),
    st.integers(0, 99),
)
def test_a_patient_lies_in_one_fold_and_every_fold_has_both_classes(rows, seed):
    fewest = min(len({patient for patient, _, label in rows if label is wanted}) for wanted in (True, False))
    assume(fewest >= 2)
    patients, _, labels = zip(*rows, strict=True)
    folding = split([lesion(patient, zone) for patient, zone, _ in rows], labels, seed)
    assert folding.count == min(fewest, 5)
    assert bool(folding.why_fewer) == (fewest < 5)
    assert len(set(zip(patients, folding.fold_of_lesion, strict=True))) == len(set(patients))
    assert len(set(zip(labels, folding.fold_of_lesion, strict=True))) == 2 * folding.count


def test_folds_are_balanced_by_zone_and_label_and_change_with_the_seed():
    rng = np.random.default_rng(0)
    zones, labels = rng.choice(["PZ", "TZ", "AS"], 330, p=[0.55, 0.25, 0.2]), rng.random(330) < 0.25
    lesions = [lesion(rng.integers(250), zone) for zone in zones]
    folds = split(lesions, labels, 0).fold_of_lesion
    counts = Counter(zip(zones, labels, folds, strict=True))
    for zone, label in set(zip(zones, labels, strict=True)):
        assert np.ptp([counts[zone, label, fold] for fold in range(1, 6)]) <= 2
    assert folds.tolist() != split(lesions, labels, 1).fold_of_lesion.tolist()


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([False] * 4, "No lesion is labelled significant"),
        ([True] * 4, "No lesion is labelled not significant"),
        ([True, True, False, False], "Only one patient has a lesion labelled significant"),
    ],
)
def test_a_class_that_cannot_be_cross_validated_is_named(labels, cause):
    with pytest.raises(InputError, match=cause):
        split([lesion(patient) for patient in "aabc"], labels, 0)
