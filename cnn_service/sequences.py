"""Which sequences a model uses, and what becomes of a lesion that lacks one.

That a sequence is missing could betray the label, so a lesion with a gap is never learnt from. It is scored.
A radiomics system that takes no patches has no gaps: it scores only what has all of its inputs.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from cnn_service.contract import Lesion, Recipe
from cnn_service.families import system_of
from cnn_service.system import COMMON_SHARE, System
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role
from readerstudy.stats.labels import listed

# Past this share of gaps, the input is of another protocol than the model's.
_MOST_GAPS = 0.5


def label(role: Role) -> str:
    return "DCE enhancement" if role is Role.DCE else role.label


def labels(roles: Iterable[Role]) -> str:
    return ", ".join(map(label, roles))


def inputs(recipe: Recipe) -> str:
    """What the model takes, in words."""
    system = _without_patches(recipe)
    return ", ".join(system.inputs(recipe)) if system else labels(recipe.sequences)


def gaps(recipe: Recipe, lesion: Lesion) -> tuple[Role, ...]:
    return tuple(role for role in recipe.sequences if role not in lesion.patches)


def is_scorable(recipe: Recipe, lesion: Lesion) -> bool:
    if system := _without_patches(recipe):
        return not system.lacking(recipe, lesion)
    return gaps(recipe, lesion) != recipe.sequences


def left_out_note(recipe: Recipe, lesions: Sequence[Lesion]) -> list[str]:
    """On those that cannot be scored. It goes on a card, so it names none of them."""
    if not (unscorable := [lesion for lesion in lesions if not is_scorable(recipe, lesion)]):
        return []
    cause = "have none of its sequences"
    if system := _without_patches(recipe):
        cause = "lack " + " or ".join(sorted({x for one in unscorable for x in system.lacking(recipe, one)}))
    return [f"{len(unscorable)} of {len(lesions)} lesions {cause} and were left out."]


def narrowed(recipe: Recipe, *groups: Sequence[Lesion]) -> tuple[Recipe, list[str]]:
    """The recipe with the sequences that are common in every group, and a sentence on each that is not."""
    if system := _without_patches(recipe):
        return system.narrowed(recipe, groups)
    kept, notes = [], []
    for role in recipe.sequences:
        if role is Role.DCE and Role.KTRANS in kept:
            continue
        counts = [(len(_lacking(role, group)), len(group)) for group in groups]
        rare = [(without, size) for without, size in counts if size - without < COMMON_SHARE * size]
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
    if system := _without_patches(recipe):
        return system.require_input(recipe, lesions)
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


def _without_patches(recipe: Recipe) -> System | None:
    return None if recipe.takes_patches else system_of(recipe)


def _lacking(role: Role, lesions: Sequence[Lesion]) -> list[Lesion]:
    return [lesion for lesion in lesions if role not in lesion.patches]


def _missing(sequence: str, lesions: Sequence[Lesion]) -> InputError:
    names = listed(lesion.lesion_id for lesion in lesions)
    return InputError(
        f"The model needs {sequence}, which is missing or does not cover the finding for: {names}. "
        "Import that series, or use a model that was trained without it."
    )
