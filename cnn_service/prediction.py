"""Scoring lesions, never with weights that were trained on the same patient."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cnn_service.bundle import Ensemble, Fold, read_ensemble
from cnn_service.contract import Lesion, Progress, Score
from cnn_service.families import family_named
from cnn_service.folds import patients_of
from cnn_service.sequences import gaps, require_input
from readerstudy.errors import InputError

_LESIONS_A_REPORT = 64


def predict(
    bundle_dir: Path, lesions: Sequence[Lesion], progress: Progress = lambda share: None
) -> list[Score]:
    """A known patient is scored by the fold that left them out, and a new one by the mean of all folds."""
    ensemble = read_ensemble(bundle_dir)
    require_input(ensemble.recipe, lesions)
    return score(ensemble, lesions, progress)


def score(ensemble: Ensemble, lesions: Sequence[Lesion], progress: Progress) -> list[Score]:
    if not lesions:
        return []
    recipe, family = ensemble.recipe, family_named(ensemble.recipe.family)
    own_folds = _own_folds(ensemble.folds, lesions)
    values: list[list[float]] = [[] for _ in lesions]
    for fold, weights in zip(ensemble.folds, ensemble.weights, strict=True):
        unseen = [index for index, own in enumerate(own_folds) if own in (None, fold.number)]
        for start in range(0, len(unseen), _LESIONS_A_REPORT):
            progress((fold.number - 1 + start / len(unseen)) / len(ensemble.folds))
            chosen = unseen[start : start + _LESIONS_A_REPORT]
            scored = family.score(recipe, weights, [lesions[index] for index in chosen])
            if not np.isfinite(scored).all():
                raise InputError("The model gives scores that are not numbers. Train it again.")
            for index, value in zip(chosen, scored, strict=True):
                values[index].append(value)
    return [
        Score(lesion.lesion_id, float(np.mean(by_fold)), family.head(lesion.zone), own, gaps(recipe, lesion))
        for lesion, by_fold, own in zip(lesions, values, own_folds, strict=True)
    ]


def _own_folds(folds: Sequence[Fold], lesions: Sequence[Lesion]) -> list[int | None]:
    by_key = {key: fold.number for fold in folds for key in fold.patient_keys}
    by_fingerprint = {mark: fold.number for fold in folds for mark in fold.fingerprints}
    patients = patients_of(lesions).tolist()
    matches: dict[int, set[int]] = defaultdict(set)
    for patient, lesion in zip(patients, lesions, strict=True):
        found = [by_key.get(lesion.patient_key), *map(by_fingerprint.get, lesion.fingerprints)]
        matches[patient].update(number for number in found if number is not None)
        if len(matches[patient]) > 1:
            raise InputError(
                f"Lesion {lesion.lesion_id}: its patient matches training patients of different folds, so "
                "every fold has seen them. Train again with these exams under one patient."
            )
    return [min(matches[patient], default=None) for patient in patients]
