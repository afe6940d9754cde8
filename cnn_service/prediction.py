"""Scoring lesions with a bundle, never with weights that were trained on the same patient."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cnn_service.bundle import Fold, read_manifest, read_weights
from cnn_service.contract import Lesion, Score
from cnn_service.families import family_named
from cnn_service.folds import patients_of
from cnn_service.sequences import require_patches
from readerstudy.errors import InputError


def predict(bundle_dir: Path, lesions: Sequence[Lesion]) -> list[Score]:
    """A known patient is scored by the fold that left them out, and a new one by the mean of all folds."""
    manifest = read_manifest(bundle_dir)
    if not lesions:
        return []
    family = family_named(manifest.recipe.family)
    require_patches(manifest.recipe, lesions)
    own_folds = _own_folds(manifest.folds, lesions)

    values: list[list[float]] = [[] for _ in lesions]
    for fold in manifest.folds:
        if unseen := [index for index, own in enumerate(own_folds) if own in (None, fold.number)]:
            scored = family.score(
                manifest.recipe, read_weights(bundle_dir, fold), [lesions[i] for i in unseen]
            )
            for index, value in zip(unseen, scored, strict=True):
                values[index].append(value)
    return [
        Score(lesion.lesion_id, float(np.mean(by_fold)), family.head(lesion.zone), own)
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
