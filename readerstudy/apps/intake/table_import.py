"""Matches a staged table to a cohort. A patient's rows enter together or not at all."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.intake.exam_record import ExamRecord, load_records, save_records
from readerstudy.apps.intake.staging import StagedRow, StagedTable
from readerstudy.apps.truth.models import FindingTruth
from readerstudy.errors import InputError
from readerstudy.imaging.problems import Level, Problem

_UNKNOWN_PATIENT = (
    "unknown patient: no exam in this cohort has that number. Check it, leading zeros included, or import "
    "the exam first."
)
_LISTED_ROWS = 10
Planned = TypeVar("Planned")


@dataclass
class RowOutcome:
    row: StagedRow
    record: ExamRecord | None = None
    adds: str = ""
    error: str = ""
    warning: str = ""

    @property
    def pseudonym(self) -> str:
        return self.record.exam.patient.pseudonym if self.record else ""

    @property
    def truth_label(self) -> str:
        said = self.row.statement
        return FindingTruth(stated_significant=said.stated_significant, grade_group=said.grade_group).label


@dataclass(frozen=True)
class Plan:
    outcomes: list[RowOutcome]
    changed: list[ExamRecord] = field(default_factory=list)

    @property
    def adding(self) -> int:
        return sum(bool(outcome.adds) for outcome in self.outcomes)

    @property
    def refused(self) -> int:
        return sum(bool(outcome.error) for outcome in self.outcomes)

    @property
    def sentence(self) -> str:
        refused = f" Refused: {self.refused:,}." if self.refused else ""
        return f"{self.adding:,} of the table's {len(self.outcomes):,} rows were added.{refused}"

    def problems(self) -> Iterator[Problem]:
        """Rows with the same fault share one."""
        rows = defaultdict(list)
        for outcome in self.outcomes:
            if text := outcome.error or outcome.warning:
                rows[Level.ERROR if outcome.error else Level.WARNING, text, outcome.pseudonym].append(
                    outcome.row.number
                )
        for (level, text, pseudonym), numbers in rows.items():
            listed = ", ".join(map(str, numbers[:_LISTED_ROWS]))
            more = f" and {len(numbers) - _LISTED_ROWS:,} more" if len(numbers) > _LISTED_ROWS else ""
            yield Problem(
                level, f"The table, row{'s' * (len(numbers) > 1)} {listed}{more}: {text}", pseudonym
            )


def plan(cohort: Cohort, table: StagedTable, default_basis: str = "") -> Plan:
    records = load_records(cohort.exams.all())
    result = Plan([matched(row, records.get(row.number_key, [])) for row in table.rows])
    check_positions(result.outcomes)
    by_patient = defaultdict(list)
    for outcome in result.outcomes:
        by_patient[outcome.row.number_key].append(outcome)
    for number_key, outcomes in by_patient.items():
        _try_patient(outcomes, default_basis)
        if any(outcome.adds for outcome in outcomes):
            result.changed.extend(records[number_key])
    return result


def apply(cohort: Cohort, table: StagedTable, default_basis: str, actor: User | None) -> Plan:
    with planned_transaction(cohort, partial(plan, cohort, table, default_basis)) as result:
        save(cohort, result, actor)
    return result


@contextmanager
def planned_transaction(cohort: Cohort, make_plan: Callable[[], Planned]) -> Iterator[Planned]:
    """A plan that holds until the block ends. It is made beforehand, since readers' saves wait meanwhile."""
    since = Entry.objects.filter(number__gt=trail.current_head().length)
    result = make_plan()
    with transaction.atomic():
        # Two tables at once would each find no conflict with the other.
        Cohort.objects.select_for_update().get(pk=cohort.pk)
        has_changed = since.exclude(action__startswith="reading.").exists()
        yield make_plan() if has_changed else result


def save(cohort: Cohort, result: Plan, actor: User | None) -> None:
    save_records(result.changed)
    trail.record("cohort.table_imported", cohort, actor, added=result.adding, refused=result.refused)


def matched(row: StagedRow, records: Sequence[ExamRecord]) -> RowOutcome:
    if row.error or not records:
        return RowOutcome(row, next(iter(records), None), error=row.error or _UNKNOWN_PATIENT)
    fitting = [record for record in records if record.exam.uid == row.exam_uid]
    if not fitting and row.shifted_days and any(record.exam.shifted_date for record in records):
        fitting = [record for record in records if str(record.exam.shifted_date) in row.shifted_days]
        none = "the patient has no exam on that date."
    else:
        fitting = fitting if row.exam_uid else list(records)
        none = "the patient has no exam with that exam id. If the column is something else, rename it."
    if len(fitting) == 1:
        return RowOutcome(row, fitting[0])
    several = "it fits several of the patient's exams. Give the exam date, as 2020-12-31."
    return RowOutcome(row, records[0], error=several if fitting else none)


def check_positions(outcomes: Sequence[RowOutcome]) -> None:
    only_as_ras = only_as_lps = 0
    either = []
    for outcome in outcomes:
        position, record = outcome.row.statement.position_lps_mm, outcome.record
        if outcome.error or not position or not record:
            continue
        try:
            outside_mm = record.outside_t2_mm(position)
        except InputError as refusal:
            outcome.error = str(refusal)
            continue
        fits_as_ras = not record.outside_t2_mm((-position[0], -position[1], position[2]))
        if outside_mm:
            cure = (
                "Positions are LPS, and this fits only as RAS."
                if fits_as_ras
                else "Is it this exam's, in LPS mm?"
            )
            outcome.error = (
                f"the position lies {max(outside_mm, 0.1):.3g} mm outside the exam's T2 volume. {cure}"
            )
            only_as_ras += fits_as_ras
        else:
            only_as_lps += not fits_as_ras
            if fits_as_ras:
                either.append(outcome)
            if roles := record.uncovered_by(position):
                outcome.warning = f"the position lies outside the exam's {', '.join(r.label for r in roles)}."
    # The prostate lies near the scanner's axis, so most RAS positions also fall inside the volume.
    for outcome in either if only_as_ras > only_as_lps else ():
        outcome.error = "other rows fit only as RAS, so this position is probably RAS too. Negate x and y."


def _try_patient(outcomes: Sequence[RowOutcome], default_basis: str) -> None:
    for outcome in outcomes:
        if outcome.record and not outcome.error:
            try:
                outcome.adds = outcome.record.take(outcome.row.statement, default_basis)
            except InputError as refusal:
                outcome.error = str(refusal)
                break
    hold_back(outcomes)


def hold_back(outcomes: Sequence[RowOutcome]) -> None:
    """outcomes: one patient's."""
    if first := next((outcome.row.number for outcome in outcomes if outcome.error), None):
        for outcome in outcomes:
            outcome.adds = ""
            outcome.error = outcome.error or f"held back with row {first}, which is the same patient's."
