"""Which of a reader's unread cases may be sent to them now, and what the others wait for."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from readerstudy.apps.accounts.models import User
from readerstudy.apps.studies.models import Aid, Assignment, Protocol, Study, StudyReader
from readerstudy.errors import InputError

# A case takes a dozen requests, and each write waits for the disk.
_SIGHT_NOTED_EVERY = timedelta(minutes=1)


class Cause(Enum):
    TRAINING = "the training cases"
    EARLIER_SESSION = "an earlier session"
    WASHOUT = "the washout"
    FIRST_ARM = "the reading in the first arm"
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
    arm: int
    is_aided: bool
    has_aid: bool
    seen_at: datetime | None
    submitted_at: datetime | None


def unread_waits(study: Study, reader: StudyReader | None = None) -> dict[UUID, Wait | None]:
    """Each unread assignment of the readers who have not withdrawn, in order. None is available now."""
    readers = study.readers.filter(withdrawn_at=None)
    return _waits(study, readers.filter(pk=reader.pk) if reader else readers, Assignment.objects.all())


def require_available(assignment: Assignment) -> None:
    if wait := _wait_of(assignment):
        raise InputError(f"This case waits for {wait.cause.value}. Go back to your worklist.")


def admit(assignment: Assignment, require: Callable[[Assignment], None] = require_available) -> None:
    """Comes before anything of a case is sent. It refuses a case that waits, and notes the sight."""
    now = timezone.now()
    if assignment.seen_at and now - assignment.seen_at < _SIGHT_NOTED_EVERY:
        return require(assignment)
    with transaction.atomic():
        hold_reader(assignment)
        require(assignment)
        assignment.seen_at = now
        assignment.save(update_fields=["seen_at"])


def hold_reader(assignment: Assignment) -> None:
    """Makes this person's other tabs wait, in any study, so that two cannot both pass a check."""
    User.objects.select_for_update().filter(pk=assignment.reader.user_id).exists()


def _wait_of(assignment: Assignment) -> Wait | None:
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
    if any(other.session == row.session and other.arm < row.arm for other in unread):
        return Wait(Cause.FIRST_ARM)
    return Wait(Cause.AID) if row.is_aided and not row.has_aid else None


def _rows(assignments: QuerySet[Assignment]) -> list[_Row]:
    values = assignments.annotate(has_aid=Exists(Aid.objects.filter(case=OuterRef("case")))).values_list(
        *("id", "reader__user", "case__exam__patient", "reader__study", "session", "arm", "arm__is_aided"),
        *("has_aid", "seen_at", "submitted_at"),
    )
    return list(map(_Row._make, values))
