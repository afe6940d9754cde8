"""Who counts as one patient, and which fold leaves each patient out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cnn_service.contract import ZONES, Lesion
from readerstudy.errors import InputError

FOLDS = 5

IntArray = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Split:
    count: int
    fold_of_lesion: IntArray
    """From 1."""
    why_fewer: str
    """Empty where there are five folds."""


def patients_of(lesions: Sequence[Lesion]) -> IntArray:
    """A number for each lesion's patient. Any chain of shared keys and fingerprints makes one patient."""
    first_with: dict[tuple[str, str], int] = {}
    links = [
        (index, first_with.setdefault(mark, index))
        for index, lesion in enumerate(lesions)
        for mark in [("key", lesion.patient_key), *(("pixels", mark) for mark in lesion.fingerprints)]
    ]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(lesions), len(lesions)))
    return connected_components(graph, directed=False)[1]


def split(lesions: Sequence[Lesion], labels: Sequence[bool], seed: int) -> Split:
    """Folds of whole patients, balanced by zone and label, with both classes in every fold."""
    patient = patients_of(lesions)
    held = np.zeros((patient.max() + 1, 2, len(ZONES)))
    for owner, label, lesion in zip(patient, labels, lesions, strict=True):
        held[owner, int(label), ZONES.index(lesion.zone or ZONES[0])] += 1
    count, why_fewer = _fold_count(held.any(axis=2).sum(axis=0).tolist())
    return Split(count, _deal(held, count, np.random.default_rng(seed))[patient] + 1, why_fewer)


def _fold_count(patients_by_label: list[int]) -> tuple[int, str]:
    fewest = min(patients_by_label)
    rare = ("not significant", "significant")[patients_by_label.index(fewest)]
    if fewest == 0:
        raise InputError(f"No lesion is labelled {rare}, so there is one class only. Add patients of both.")
    if fewest == 1:
        raise InputError(
            f"Only one patient has a lesion labelled {rare}, so the fold that leaves that patient out "
            "would train on one class. Add another patient with such a lesion."
        )
    if fewest < FOLDS:
        return fewest, (
            f"{fewest} folds were used, not {FOLDS}: only {fewest} patients have a lesion labelled {rare}, "
            "and every fold needs one."
        )
    return FOLDS, ""


def _deal(held: NDArray[np.float64], count: int, rng: np.random.Generator) -> IntArray:
    """held: (patients, label, zone) counts of lesions. Returns each patient's fold, from 0.

    scikit-learn's StratifiedGroupKFold balances as well, but can leave a fold without a class.
    """
    by_label = held.sum(axis=2)
    strata = np.column_stack([held.reshape(len(held), -1), by_label, by_label.sum(axis=1)])
    weights = 1 / np.maximum(strata.sum(axis=0), 1)
    shuffled = rng.permutation(len(held))
    waiting = shuffled[np.argsort(-strata[shuffled, -1], kind="stable")].tolist()

    fold_of = np.full(len(held), -1)
    filled = np.zeros((count, strata.shape[1]))

    def place(patient: int, fold: int) -> None:
        fold_of[patient] = fold
        filled[fold] += strata[patient]

    for label in (1, 0):
        for fold in range(count):
            if not by_label[fold_of == fold, label].any():
                place(next(p for p in waiting if fold_of[p] < 0 and by_label[p, label]), fold)
    for patient in waiting:
        if fold_of[patient] < 0:
            place(patient, int(np.argmin(filled @ (weights * strata[patient]))))
    return fold_of
