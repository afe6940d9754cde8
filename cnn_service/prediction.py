"""Scoring lesions, never with weights that were trained on the same patient."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cnn_service.bundle import Ensemble, Fold, read_ensemble
from cnn_service.contract import Lesion, Progress, Score, Weights
from cnn_service.families import family_named, system_of
from cnn_service.folds import patients_of
from cnn_service.sequences import gaps, require_input
from cnn_service.system import SCORE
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
    left_out_by, system = own_folds(ensemble.folds, lesions), system_of(recipe)
    values: list[dict[str, list[float]]] = [defaultdict(list) for _ in lesions]
    for fold, weights in zip(ensemble.folds, ensemble.weights, strict=True):
        unseen = [index for index, own in enumerate(left_out_by) if own in (None, fold.number)]
        for start in range(0, len(unseen), _LESIONS_A_REPORT):
            progress((fold.number - 1 + start / len(unseen)) / len(ensemble.folds))
            chosen = unseen[start : start + _LESIONS_A_REPORT]
            batch = [lesions[index] for index in chosen]
            columns = (
                system.columns(recipe, weights, batch)
                if system
                else {SCORE: family.score(recipe, weights, batch)}
            )
            for name, scored in columns.items():
                if not np.isfinite(scored).all():
                    raise InputError("The model gives scores that are not numbers. Train it again.")
                for index, value in zip(chosen, scored, strict=True):
                    values[index][name].append(value)
    means = [{name: float(np.mean(by_fold)) for name, by_fold in own.items()} for own in values]
    return [
        Score(lesion.lesion_id, mean.pop(SCORE), family.head(lesion.zone), own, gaps(recipe, lesion), mean)
        for lesion, mean, own in zip(lesions, means, left_out_by, strict=True)
    ]


def unseeing_weights(ensemble: Ensemble, lesions: Sequence[Lesion]) -> list[Sequence[Weights]]:
    """For each lesion, the weights of the folds that never saw its patient."""
    left_out_by = own_folds(ensemble.folds, lesions)
    return [ensemble.weights if own is None else [ensemble.weights[own - 1]] for own in left_out_by]


def own_folds(folds: Sequence[Fold], lesions: Sequence[Lesion]) -> list[int | None]:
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
