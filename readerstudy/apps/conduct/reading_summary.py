"""What a study's readings show besides accuracy: gaps, time, changes of mind, and agreement with oneself."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Count

from readerstudy.apps.analysis.study_table import analysed_assignments, is_analysed
from readerstudy.apps.reading.results import SubmittedReading
from readerstudy.apps.studies.models import Aid, Study
from readerstudy.stats.agreement import cohen_kappas
from readerstudy.stats.arrays import IntArray
from readerstudy.stats.binning import CATEGORIES

POSITIVE_FROM = 3


@dataclass(frozen=True)
class ArmSummary:
    name: str
    assigned: int
    missing: int
    no_category: int
    seconds: Sequence[float] | None
    """The quartiles of active reading time."""
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int


@dataclass(frozen=True)
class Changes:
    """Of categories from the unaided to the aided reading of the same case."""

    who: str
    pairs: int
    changed: int
    towards_model: int
    better: int
    """Up for a significant case, or down for one that is not."""
    worse: int
    calls_mended: int
    """Crossing from one side of POSITIVE_FROM to the right one."""
    calls_spoiled: int


@dataclass(frozen=True)
class SelfAgreement:
    reader: str
    pairs: int
    same: int
    kappa: float | None
    """Quadratically weighted."""


def by_arm(
    study: Study, readings: Sequence[SubmittedReading], truth: Mapping[int, bool]
) -> Iterator[ArmSummary]:
    assigned = dict(analysed_assignments(study).order_by().values_list("arm").annotate(Count("pk")))
    for arm in study.arms.all():
        own = [one for one in readings if is_analysed(one) and one.assignment.arm_id == arm.pk]
        calls = [
            (one.category >= POSITIVE_FROM, truth[one.assignment.case.subject_id])
            for one in own
            if one.category
        ]
        yield ArmSummary(
            arm.name,
            assigned.get(arm.pk, 0),
            assigned.get(arm.pk, 0) - len(own),
            len(own) - len(calls),
            np.percentile([one.active_s for one in own], [25, 50, 75]).tolist() if own else None,
            *(calls.count((call, is_positive)) for call in (True, False) for is_positive in (True, False)),
        )


def changes_of_mind(
    study: Study, readings: Sequence[SubmittedReading], truth: Mapping[int, bool]
) -> list[Changes]:
    shown = dict(Aid.objects.filter(case__study=study).values_list("case", "category"))
    rated = [(one.assignment, one.category) for one in readings if is_analysed(one) and one.category]
    unaided = {(own.reader_id, own.case_id): category for own, category in rated if not own.arm.is_aided}
    rows = defaultdict(list)
    for own, after in rated:
        if own.arm.is_aided and (before := unaided.get((own.reader_id, own.case_id))):
            row = (before, after, shown[own.case_id], truth[own.case.subject_id])
            rows["all readers"].append(row)
            rows[own.reader.group].append(row)
    return [_changes(who, *np.array(own).T) for who, own in rows.items()]


def _changes(who: str, before: IntArray, after: IntArray, model: IntArray, truth: IntArray) -> Changes:
    gain = (after - before) * np.where(truth, 1, -1)
    crossed = (before >= POSITIVE_FROM) != (after >= POSITIVE_FROM)
    counted = (
        *(gain != 0, (after - before) * (model - before) > 0, gain > 0, gain < 0),
        *(crossed & (gain > 0), crossed & (gain < 0)),
    )
    return Changes(who, len(gain), *(int(each.sum()) for each in counted))


def self_agreement(readings: Sequence[SubmittedReading]) -> Iterator[SelfAgreement]:
    rated = [(one.assignment, one.category) for one in readings if one.category]
    first = {
        (own.reader_id, own.case_id, own.arm_id): category for own, category in rated if not own.is_repeat
    }
    pairs = defaultdict(list)
    for own, again in rated:
        if own.is_repeat and (earlier := first.get((own.reader_id, own.case_id, own.arm_id))):
            pairs[own.reader.label].append((earlier, again))
    for reader, both in pairs.items():
        earlier_codes, later_codes = np.array(both).T - CATEGORIES[0]
        *_, quadratic = cohen_kappas(earlier_codes, later_codes, CATEGORIES.astype(float))
        yield SelfAgreement(reader, len(both), int((earlier_codes == later_codes).sum()), quadratic)
