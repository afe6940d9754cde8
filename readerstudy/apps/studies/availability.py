"""Which of a reader's unread cases may be sent to them now, and what the others wait for."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from readerstudy.apps.studies.models import Aid, Assignment, Protocol, Study, StudyReader


class Cause(Enum):
    TRAINING = "the training cases"
    EARLIER_SESSION = "an earlier session"
    WASHOUT = "the washout"
    UNAIDED_READING = "the unaided reading"
    AID = "the model's output"


@dataclass(frozen=True)
class Wait:
    cause: Cause
    until: datetime | None = None
    """Known for a washout alone."""


class _Row(NamedTuple):
    id: UUID
    user: int
    patient: int
    study: int
    session: int
    is_aided: bool
    has_aid: bool
    seen_at: datetime | None
    submitted_at: datetime | None


def unread_waits(study: Study, reader: StudyReader | None = None) -> dict[UUID, Wait | None]:
    """Each unread assignment of the readers who have not withdrawn, in order. None is available now."""
    readers = study.readers.filter(withdrawn_at=None)
    return _waits(study, readers.filter(pk=reader.pk) if reader else readers, Assignment.objects.all())


def wait_of(assignment: Assignment) -> Wait | None:
    reader = assignment.reader
    of_patient = Assignment.objects.filter(case__exam__patient=assignment.case.exam.patient_id)
    return _waits(reader.study, StudyReader.objects.filter(pk=reader.pk), of_patient).get(assignment.pk)


def _waits(
    study: Study, readers: QuerySet[StudyReader], among: QuerySet[Assignment]
) -> dict[UUID, Wait | None]:
    protocol, now = study.protocol, timezone.now()
    own = among.filter(reader__in=readers)
    rows = _rows(own)
    elsewhere = among.filter(reader__user__in=readers.values("user"), seen_at__isnull=False)
    by_patient = defaultdict(list)
    for row in rows + (_rows(elsewhere.exclude(reader__study=study)) if protocol.has_washout else []):
        by_patient[row.user, row.patient].append(row)
    untrained = Assignment.objects.filter(reader__in=readers, session=0, submitted_at=None)
    in_training = set(untrained.values_list("reader__user", flat=True))
    return {
        row.id: Wait(Cause.TRAINING)
        if row.session and row.user in in_training
        else _wait(row, by_patient[row.user, row.patient], protocol, now)
        for row in rows
        if not row.submitted_at
    }


def _wait(row: _Row, of_patient: list[_Row], protocol: Protocol, now: datetime) -> Wait | None:
    """A case that waits is not sent, so it starts no washout, and two can never wait on each other."""
    unread = [other for other in of_patient if other.study == row.study and not other.submitted_at]
    if any(other.session < row.session for other in unread):
        return Wait(Cause.EARLIER_SESSION)
    sights = [
        other.seen_at
        for other in of_patient
        if other.seen_at and (other.study, other.session) != (row.study, row.session)
    ]
    if row.session and sights and (until := max(sights) + timedelta(days=protocol.washout_days)) > now:
        return Wait(Cause.WASHOUT, until)
    if row.is_aided and any(other.session == row.session and not other.is_aided for other in unread):
        return Wait(Cause.UNAIDED_READING)
    return Wait(Cause.AID) if row.is_aided and not row.has_aid else None


def _rows(assignments: QuerySet[Assignment]) -> list[_Row]:
    values = assignments.annotate(has_aid=Exists(Aid.objects.filter(case=OuterRef("case")))).values_list(
        *("id", "reader__user", "case__exam__patient", "reader__study", "session", "arm__is_aided"),
        *("has_aid", "seen_at", "submitted_at"),
    )
    return list(map(_Row._make, values))
