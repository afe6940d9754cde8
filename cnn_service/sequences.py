"""Which sequences a model uses. A gap is never filled in: that one is missing could betray the label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cnn_service.contract import Lesion, Recipe
from cnn_service.families import family_named
from readerstudy.errors import InputError
from readerstudy.stats.labels import listed


def narrow_to_shared(recipe: Recipe, lesions: Sequence[Lesion]) -> tuple[Recipe, list[str]]:
    """The recipe with only the sequences that every lesion has, and a sentence for each one dropped."""
    shapes = recipe.preprocessing.shapes
    lacking = {role: [lesion for lesion in lesions if role not in lesion.patches] for role in shapes}
    for group in family_named(recipe.family).required_sequences:
        if all(lacking[role] for role in group):
            role = min(group, key=lambda role: len(lacking[role]))
            raise _missing(role.label, lacking[role])
    shared = {role: shape for role, shape in shapes.items() if not lacking[role]}
    notes = [
        f"{role.label} was not used: it is missing for {len(without)} of {len(lesions)} lesions."
        for role, without in lacking.items()
        if without
    ]
    return replace(recipe, preprocessing=replace(recipe.preprocessing, shapes=shared)), notes


def require_patches(recipe: Recipe, lesions: Sequence[Lesion]) -> None:
    for role, shape in recipe.preprocessing.shapes.items():
        if without := [lesion for lesion in lesions if role not in lesion.patches]:
            raise _missing(role.label, without)
        for lesion in lesions:
            patch = lesion.patches[role]
            if patch.shape != shape or not np.all((patch > -1e-4) & (patch < 1 + 1e-4)):
                raise InputError(
                    f"Lesion {lesion.lesion_id}: the model takes a {role.label} patch of shape {shape} with "
                    "values from 0 to 1, and this is not one. Cut it with the model's own preprocessing."
                )


def _missing(sequence: str, lesions: Sequence[Lesion]) -> InputError:
    names = listed(lesion.lesion_id for lesion in lesions)
    return InputError(
        f"The model needs {sequence}, which is missing or does not cover the finding for: {names}. "
        "Import that series, or leave these lesions out."
    )
