"""The analysis that a protocol asks for, in the terms of the statistics."""

from collections.abc import Sequence
from typing import cast

from readerstudy.apps.studies.models import Protocol, Study
from readerstudy.stats.panels import RAW, Pair, find_panels
from readerstudy.stats.ratings import Column
from readerstudy.stats.settings import Alternative, Method, Settings

BINNED = "binned"
# What the ratings table calls the aid of a study whose readers find lesions themselves.
DETECTOR = "Aid"


def planned_columns(study: Study) -> list[Column]:
    """Those of the ratings table once every reading is in, without the simulated combinations."""
    readers, arms = list(study.readers.all()), list(study.arms.all())
    humans = [Column(reader.label, arm.name, reader.group) for arm in arms for reader in readers]
    names = list(study.model_readers.values_list("name", flat=True))
    if study.task == Study.Task.DETECT and study.is_aided:
        names.append(DETECTOR)
    return humans + [Column(name, kind, algorithm=True) for name in names for kind in (RAW, BINNED)]


def estimate_names(columns: Sequence[Column]) -> dict[tuple[str, str], str]:
    """By the side that each would be of a primary comparison."""
    return {
        (panel.readers[0] if panel.algorithm else panel.group, panel.modality): panel.name
        for panel in find_panels(columns)
    }


def primary_among(protocol: Protocol, columns: Sequence[Column]) -> Pair | None:
    """What a table with these columns calls the two sides. None if it lacks either."""
    names = estimate_names(columns)
    named = [names[side] for side in protocol.primary_sides() if side in names]
    return (named[0], named[1]) if len(named) == 2 else None


def planned_settings(protocol: Protocol, columns: Sequence[Column]) -> Settings:
    """For a table with these columns. The hypothesis goes with the primary comparison, or not at all."""
    primary = primary_among(protocol, columns)
    return Settings(
        method=cast(Method, protocol.method),
        seed=protocol.seed,
        primary=primary,
        alternative=cast(Alternative, protocol.alternative) if primary else "two-sided",
        margin=protocol.margin if primary else 0.0,
        thresholds=tuple(protocol.thresholds) or None,
    )
