"""Which of a reader's unread cases may be sent to them now, and what the others wait for."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from enum import Enum
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from readerstudy.apps.accounts.models import User
from readerstudy.apps.prepared import prepared, prepared_rows
from readerstudy.apps.studies.models import Aid, Assignment, Protocol, Study, StudyReader
from readerstudy.errors import InputError

# A case takes a dozen requests, and each write waits for the disk.
_SIGHT_NOTED_EVERY = timedelta(minutes=1)


class Cause(Enum):
    """Each completes "It opens after"."""

    TRAINING = "the training cases"
    EARLIER_SESSION = "an earlier session"
    WASHOUT = "the washout"
    FIRST_ARM = "your first look at the patient"
    AID = "the model's output is prepared"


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
    task: str
    session: int
    arm: int
    is_aided: bool
    has_aid: bool
    seen_at: datetime | None
    submitted_at: datetime | None


def unread_waits(study: Study, *only: StudyReader) -> dict[UUID, Wait | None]:
    """Each unread assignment of the readers who have not withdrawn, in order. None is available now."""
    readers = study.active_readers().filter(Q(pk__in=[one.pk for one in only]) if only else Q())
    # Nothing waits for a washout after the last session, nor for one that has long ended.
    own = Assignment.objects.filter(
        Q(submitted_at=None) | Q(session__lt=study.protocol.sessions), reader__in=readers
    )
    lately = timezone.now() - timedelta(days=study.protocol.washout_days + 1)
    elsewhere = Assignment.objects.filter(reader__user__in=readers.values("user"), seen_at__gt=lately)
    in_training = _in_training().filter(reader__in=readers).values_list("reader__user", flat=True)
    return _waits(study, _rows(own) + _rows(elsewhere.exclude(reader__study=study)), set(in_training))


def released_by(submitted: Assignment) -> list[UUID]:
    """The cases that may have waited for this one alone, and are available now."""
    reader = submitted.reader
    if submitted.session == 0:
        return [pk for pk, wait in unread_waits(reader.study, reader).items() if not wait]
    if reader.study.protocol.design != Protocol.Design.SEQUENTIAL:
        return []
    available = [pk for pk, wait in _waits_of_patient(submitted).items() if not wait]
    second_looks = reader.assignments.filter(pk__in=available, session=submitted.session)
    return list(second_looks.exclude(arm=submitted.arm_id).values_list("pk", flat=True))


def correctable(reader: StudyReader) -> set[UUID]:
    """The readings since which the reader has been sent nothing that could inform a correction.

    That is the patient in another arm or study, or any case of a later session: were it only that
    patient's, the link that vanished would tell which earlier case they had just seen.
    """
    seen = _rows(Assignment.objects.filter(reader__user=reader.user_id, seen_at__isnull=False))
    own = [row for row in seen if row.study == reader.study_id]
    last_of_session = {row.session: row.seen_at for row in sorted(own, key=attrgetter("seen_at"))}
    by_patient = _by_patient(seen)

    def is_informed(row: _Row, since: datetime) -> bool:
        sights = [at for session, at in last_of_session.items() if session > row.session] + [
            other.seen_at
            for other in by_patient[row.user, row.patient]
            if (other.study, other.session, other.arm) != (row.study, row.session, row.arm)
        ]
        return any(at and at > since for at in sights)

    return {
        row.id for row in own if row.session and row.submitted_at and not is_informed(row, row.submitted_at)
    }


def require_correctable(assignment: Assignment) -> None:
    if assignment.pk not in correctable(assignment.reader):
        raise InputError(
            "This reading can no longer be corrected, since you have been shown more after it. "
            "Tell the study's coordinator."
        )


def require_available(assignment: Assignment) -> None:
    if wait := _waits_of_patient(assignment).get(assignment.pk):
        raise InputError(f"This case opens after {wait.cause.value}.")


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


def _waits_of_patient(assignment: Assignment) -> dict[UUID, Wait | None]:
    reader = assignment.reader
    rows = map(_Row._make, _of_patient(reader.user_id, assignment.case.exam.patient_id))
    return _waits(reader.study, rows, {reader.user_id} if _unread_training(reader.pk) else set())


def _waits(study: Study, given: Iterable[_Row], in_training: set[int]) -> dict[UUID, Wait | None]:
    """given: the readers' assignments, in any study. in_training: the accounts with training unread."""
    protocol, now = study.protocol, timezone.now()
    has_washout, is_search = protocol.has_washout, study.task == Study.Task.DETECT
    # Even a study of one arm is not read with a model's output fresh in mind, nor is an exam searched by
    # someone who was just shown where its findings are.
    bearing = [
        row
        for row in given
        if row.study == study.pk
        or has_washout
        or row.is_aided
        or (is_search and row.task == Study.Task.SCORE)
    ]
    by_patient = _by_patient(bearing)
    return {
        row.id: Wait(Cause.TRAINING)
        if row.session and row.user in in_training
        else _wait(row, by_patient[row.user, row.patient], protocol, now)
        for row in bearing
        if row.study == study.pk and not row.submitted_at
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
    if row.session and sights and (until := _washout_end(max(sights), protocol)) > now:
        return Wait(Cause.WASHOUT, until)
    if any(other.session == row.session and other.arm < row.arm for other in unread):
        return Wait(Cause.FIRST_ARM)
    return Wait(Cause.AID) if row.is_aided and not row.has_aid else None


def _washout_end(seen_at: datetime, protocol: Protocol) -> datetime:
    """At a midnight, or cases would come back one by one in the order in which they were read."""
    if not protocol.washout_days:
        return seen_at
    last_day = seen_at.astimezone(UTC).date() + timedelta(days=protocol.washout_days)
    return datetime.combine(last_day + timedelta(days=1), time(), UTC)


def _by_patient(rows: list[_Row]) -> dict[tuple[int, int], list[_Row]]:
    """By the reader's account and the patient."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.user, row.patient].append(row)
    return grouped


def _rows(assignments: QuerySet[Assignment]) -> list[_Row]:
    return list(map(_Row._make, _values(assignments)))


def _values(assignments: QuerySet[Assignment]) -> QuerySet[Assignment, tuple[Any, ...]]:
    return assignments.annotate(has_aid=Exists(Aid.objects.filter(case=OuterRef("case")))).values_list(
        *("id", "reader__user", "case__exam__patient", "reader__study", "reader__study__task", "session"),
        *("arm", "arm__is_aided", "has_aid", "seen_at", "submitted_at"),
    )


def _in_training() -> QuerySet[Assignment]:
    return Assignment.objects.filter(session=0, submitted_at=None)


_of_patient = prepared_rows(
    lambda user, patient: _values(Assignment.objects.filter(reader__user=user, case__exam__patient=patient)),
    BigIntegerField(),
    BigIntegerField(),
)
_unread_training = prepared(
    lambda reader: _in_training().filter(reader=reader).values("pk"), BigIntegerField()
)
