"""Which sequences a model uses, and what becomes of a lesion that lacks one.

That a sequence is missing could betray the label, so a lesion with a gap is never learnt from. It is scored.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from cnn_service.contract import Lesion, Recipe
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role
from readerstudy.stats.labels import listed

# A sequence that this share of the lesions has is worth more than the few that lack it.
_COMMON_SHARE = 0.9
# Past this share of gaps, the input is of another protocol than the model's.
_MOST_GAPS = 0.5


def label(role: Role) -> str:
    return "DCE enhancement" if role is Role.DCE else role.label


def labels(roles: Iterable[Role]) -> str:
    return ", ".join(map(label, roles))


def gaps(recipe: Recipe, lesion: Lesion) -> tuple[Role, ...]:
    return tuple(role for role in recipe.sequences if role not in lesion.patches)


def is_scorable(recipe: Recipe, lesion: Lesion) -> bool:
    return gaps(recipe, lesion) != recipe.sequences


def narrowed(recipe: Recipe, *groups: Sequence[Lesion]) -> tuple[Recipe, list[str]]:
    """The recipe with the sequences that are common in every group, and a sentence on each that is not."""
    kept, notes = [], []
    for role in recipe.sequences:
        if role is Role.DCE and Role.KTRANS in kept:
            continue
        counts = [(len(_lacking(role, group)), len(group)) for group in groups]
        rare = [(without, size) for without, size in counts if size - without < _COMMON_SHARE * size]
        if not rare:
            kept.append(role)
        elif any(without < size for without, size in counts):
            notes.append(
                f"{label(role)} was not used: it is missing for {rare[0][0]} of {rare[0][1]} lesions."
            )
    if not kept:
        raise InputError(
            f"The model takes {labels(recipe.sequences)}, and too many lesions lack each of these. "
            "Import those series, or choose other sequences."
        )
    return recipe.only(kept), notes


def require_input(recipe: Recipe, lesions: Sequence[Lesion]) -> None:
    for role, shape in recipe.preprocessing.shapes.items():
        if len(without := _lacking(role, lesions)) > _MOST_GAPS * len(lesions):
            raise _missing(label(role), without)
        for lesion in lesions:
            patch = lesion.patches.get(role)
            if patch is not None and not (patch.shape == shape and np.all(np.abs(patch - 0.5) < 0.5001)):
                raise InputError(
                    f"Lesion {lesion.lesion_id}: the model takes a {label(role)} patch of shape {shape} with "
                    "values from 0 to 1, and this is not one. Cut it with the model's own preprocessing."
                )
    if empty := [lesion for lesion in lesions if not is_scorable(recipe, lesion)]:
        raise _missing(" or ".join(map(label, recipe.sequences)), empty)


def gap_note(lacked: Sequence[Sequence[Role]]) -> list[str]:
    """lacked: each lesion's gaps."""
    if not (count := sum(map(bool, lacked))):
        return []
    roles = dict.fromkeys(role for own in lacked for role in own)
    return [
        f"{count} of {len(lacked)} lesions lack a sequence ({labels(roles)}), and were scored from the rest."
    ]


def _lacking(role: Role, lesions: Sequence[Lesion]) -> list[Lesion]:
    return [lesion for lesion in lesions if role not in lesion.patches]


def _missing(sequence: str, lesions: Sequence[Lesion]) -> InputError:
    names = listed(lesion.lesion_id for lesion in lesions)
    return InputError(
        f"The model needs {sequence}, which is missing or does not cover the finding for: {names}. "
        "Import that series, or use a model that was trained without it."
    )
