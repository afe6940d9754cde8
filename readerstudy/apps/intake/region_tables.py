"""Imports biopsy tracks and ready features. A patient's rows enter together or not at all."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.bulk import update_rows
from readerstudy.apps.cases.models import Cohort, Finding
from readerstudy.apps.intake.exam_record import SAME_FINDING_MM, ExamRecord, load_records
from readerstudy.apps.intake.staging import staged
from readerstudy.apps.intake.table_import import (
    Plan,
    RowOutcome,
    check_positions,
    hold_back,
    matched,
    planned_transaction,
)
from readerstudy.apps.jobs.progress import part, tracked, unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.truth import tracks
from readerstudy.apps.truth.exposure import expose
from readerstudy.apps.truth.models import Basis, ReadyMeasures, Track
from readerstudy.apps.truth.services import add_to
from readerstudy.errors import InputError
from readerstudy.tables.findings import MAX_ROWS, Statement
from readerstudy.tables.measures import MeasuresRow, read_measures
from readerstudy.tables.tracks import TrackRow, read_tracks

Rows = Sequence[TrackRow] | Sequence[MeasuresRow]

KINDS: dict[str, Callable[[Path | bytes], Rows]] = {"tracks": read_tracks, "measures": read_measures}
_FINDING_REACH_MM = 2.0


def read(kind: str, source: Path | bytes) -> Rows:
    if len(rows := KINDS[kind](source)) > MAX_ROWS:
        raise InputError(f"The table has more than the limit of {MAX_ROWS:,} rows. Split it.")
    return rows


def add_sent(
    cohort: Cohort, kind: str, source: Path | bytes, sender: User, progress: Progress = unwatched
) -> Plan:
    progress(0, "Reading the table")
    plan = apply(cohort, read(kind, source), sender, progress=part(progress, 0.2, 1))
    # They have had its truth in hand.
    expose(
        sender, (one.record.exam.patient_id for one in plan.outcomes if one.record), "intake:region_tables"
    )
    return plan


def apply(
    cohort: Cohort, rows: Rows, actor: User | None, preview: bool = False, progress: Progress = unwatched
) -> Plan:
    with planned_transaction(cohort, partial(_planned, cohort, rows, progress)) as (plan, taker):
        if not preview:
            taker.save({one.record.exam.pk for one in plan.outcomes if one.record and one.adds})
            trail.record(taker.action, cohort, actor, added=plan.adding, refused=plan.refused)
    return plan


def _planned(cohort: Cohort, rows: Rows, progress: Progress) -> tuple[Plan, "_Tracks | _Measures"]:
    progress(0, "Matching its rows to exams")
    records = load_records(cohort.exams.all())
    hashed = [staged(one.row) for one in rows]
    plan = Plan([matched(row, records.get(row.number_key, [])) for row in hashed])
    progress(0.3, "Checking the positions")
    check_positions(plan.outcomes)
    taker = _Tracks(cohort) if isinstance(rows[0], TrackRow) else _Measures(cohort)
    by_patient: dict[str, list[tuple[RowOutcome, Any]]] = defaultdict(list)
    for outcome, row in zip(plan.outcomes, rows, strict=True):
        by_patient[outcome.row.number_key].append((outcome, row))
    for own in tracked(by_patient.values(), len(by_patient), part(progress, 0.6, 0.9), "Trying the rows"):
        for outcome, row in own:
            outcome.warning = ""
            if outcome.record and not outcome.error:
                try:
                    outcome.adds = taker.take(outcome.record, row)
                except InputError as refusal:
                    outcome.error = str(refusal)
        hold_back([outcome for outcome, _ in own])
    return plan, taker


class _Tracks:
    action = "cohort.tracks_imported"

    def __init__(self, cohort: Cohort) -> None:
        self._known: dict[int, list[Track]] = defaultdict(list)
        self._named: dict[tuple[int, str], Track] = {}
        for track in Track.objects.filter(exam__cohort=cohort):
            self._known[track.exam_id].append(track)

    def take(self, record: ExamRecord, row: TrackRow) -> str:
        """Returns what the row adds, if anything."""
        exam, points, adds = record.exam, row.points_lps_mm, ""
        known = self._known[exam.pk]
        track = self._named.get((exam.pk, row.name))
        track = track or next((one for one in known if _is_traced(one, points)), None)
        if track is None:
            track = tracks.new_track(exam, known[-1].number + 1 if known else 1, points)
            known.append(track)
            adds = "track"
        elif not _is_traced(track, points):
            track.exam = exam
            tracks.trace_again(track, points)
            adds = "repeat"
        if row.name:
            self._named[exam.pk, row.name] = track
        before = _said_of(track)
        _describe(track, row.row.statement)
        return adds or ("truth" if _said_of(track) != before else "")

    def save(self, exam_ids: set[int]) -> None:
        changed = [track for pk in exam_ids for track in self._known[pk]]
        fields = ["stated_significant", "grade_group", "basis", "zone", "reported_category", "repeats"]
        update_rows(Track, [track for track in changed if track.pk], fields)
        Track.objects.bulk_create(track for track in changed if not track.pk)


def _is_traced(track: Track, points: tracks.Points) -> bool:
    """In either direction."""
    return any(
        len(own) == len(points) and max(map(math.dist, own, given)) < SAME_FINDING_MM / 10
        for own in (track.points_lps_mm, *track.repeats)
        for given in (points, points[::-1])
    )


def _said_of(track: Track) -> tuple[object, ...]:
    return track.stated_significant, track.grade_group, track.zone, track.reported_category


def _describe(track: Track, said: Statement) -> None:
    add_to(track, said.stated_significant, said.grade_group, said.basis or Basis.BIOPSY)
    for name, label in (("zone", "zone"), ("reported_category", "PI-RADS category")):
        if value := getattr(said, name):
            if getattr(track, name) not in (None, "", value):
                raise InputError(f"its {label} conflicts with an earlier row or import of this track.")
            setattr(track, name, value)


class _Measures:
    action = "cohort.measures_imported"

    def __init__(self, cohort: Cohort) -> None:
        stored = ReadyMeasures.objects.filter(finding__exam__cohort=cohort)
        self._stored = {one.finding_id: (one.values, one.calls) for one in stored}
        self._given: dict[int, ReadyMeasures] = {}

    def take(self, record: ExamRecord, row: MeasuresRow) -> str:
        """A later table replaces a finding's values, so that a mistake can be corrected."""
        finding = _finding_of(record, row)
        if finding.pk in self._given:
            raise InputError("an earlier row gives the same finding. Keep one, or add their positions.")
        self._given[finding.pk] = ReadyMeasures(finding=finding, values=row.values, calls=list(row.calls))
        return "" if self._stored.get(finding.pk) == (row.values, list(row.calls)) else "features"

    def save(self, exam_ids: set[int]) -> None:
        ReadyMeasures.objects.bulk_create(
            (one for one in self._given.values() if one.finding.exam_id in exam_ids),
            update_conflicts=True,
            unique_fields=["finding"],
            update_fields=["values", "calls"],
        )


def _finding_of(record: ExamRecord, row: MeasuresRow) -> Finding:
    position = row.row.statement.position_lps_mm
    fitting = [
        one.finding
        for one in record.findings
        if (
            math.dist(one.finding.position_lps_mm, position) <= _FINDING_REACH_MM
            if position
            else row.zone in ("", one.finding.zone)
        )
    ]
    if not fitting:
        raise InputError("the exam has no such finding. Import the findings table first.")
    if len(fitting) > 1:
        raise InputError("it fits several of the exam's findings. Give its position.")
    return fitting[0]
