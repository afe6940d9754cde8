"""Saving drafts and submitting readings, so that nothing is lost and nothing newer is overwritten."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import IntegrityError, transaction
from django.db.models import F, Sum, UUIDField
from django.db.models.functions import Greatest
from django.utils import timezone

from readerstudy.apps.audit import trail
from readerstudy.apps.prepared import insert, prepared
from readerstudy.apps.reading.answers import Answer, parse_answer
from readerstudy.apps.reading.completion import completed
from readerstudy.apps.reading.models import Reading, ReadingForm, Revision
from readerstudy.apps.studies.availability import hold_reader, require_available, require_correctable
from readerstudy.apps.studies.models import Assignment, Study
from readerstudy.errors import InputError

MAX_REASON_LENGTH = 500
# Actions in the audit trail.
SUBMITTED, CORRECTED = "reading.submitted", "reading.corrected"

# Each failure means that another revision was stored, so only that many writers at once can use them up.
_ATTEMPTS = 20

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_locked_state = prepared(
    # no_key lets a draft's foreign key pass, or each could wait for the other.
    lambda pk: (
        Assignment.objects.select_for_update(of=["self"], no_key=True)
        .filter(pk=pk)
        .values_list("submitted_at", "reader__study__status", "reader__withdrawn_at")
    ),
    UUIDField(),
)
_latest_revision = prepared(
    lambda pk: (
        Revision.objects.filter(assignment=pk)
        .annotate(submitted_at=F("assignment__submitted_at"))
        .defer("answer", "saved_at")
        .order_by("-number")
    ),
    UUIDField(),
)


@dataclass(frozen=True)
class Edit:
    """An answer, with its place in the history."""

    answer: Answer
    writer: str
    number: int
    base: int
    """The last revision that this writer saw of anyone else's; 0 for none."""


class ChangedElsewhere(Exception):
    """Another tab saved a revision that this writer has not seen."""

    def __init__(self, latest: Revision) -> None:
        self.latest = latest


class AlreadySubmitted(InputError):
    def __init__(self) -> None:
        super().__init__("This case has been submitted, so its answer can no longer change.")


def _again_if_overtaken(write: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The database refuses a revision if another was stored since its writer looked. It then looks again."""

    @wraps(write)
    def repeated(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        for _ in range(_ATTEMPTS - 1):
            with suppress(IntegrityError):
                return write(*arguments, **named)
        return write(*arguments, **named)

    return repeated


@_again_if_overtaken
def save_draft(assignment: Assignment, edit: Edit, is_correction: bool = False) -> None:
    """In no transaction, since SQLite's would make every other reader wait while this one reads."""
    # A submission that comes after this look takes the place that the draft would have had.
    latest = _latest_revision(assignment.pk)
    if latest and latest.submitted_at and not is_correction:
        raise AlreadySubmitted
    if not _is_outdated(edit, latest):
        insert(_following(assignment, latest, edit, edit.answer))


@_again_if_overtaken
@transaction.atomic
def submit_edit(assignment: Assignment, edit: Edit, active_ms: int) -> Reading:
    """A repeat of the request that submitted the case succeeds, and changes nothing."""
    hold_reader(assignment)
    is_submitted = _lock(assignment)
    latest = _latest_revision(assignment.pk)
    if is_submitted:
        if latest and (latest.writer, latest.number) == (edit.writer, edit.number):
            return Reading.objects.get(assignment=assignment)
        raise AlreadySubmitted
    if latest and _is_outdated(edit, latest):
        raise ChangedElsewhere(latest)

    require_available(assignment)
    reader = assignment.reader
    answer = completed(edit.answer, ReadingForm.of(reader.study), assignment)
    _raise_active_time(assignment, edit.writer, active_ms)
    reading = Reading.objects.create(
        assignment=assignment,
        revision=_append(assignment, latest, edit, answer),
        active_ms=assignment.active_times.aggregate(total=Sum("active_ms", default=0))["total"],
    )
    assignment.submitted_at = assignment.seen_at = timezone.now()
    assignment.save(update_fields=["submitted_at", "seen_at"])
    trail.record(SUBMITTED, assignment, reader.user, answer=answer.as_json(), active_ms=reading.active_ms)
    return reading


@_again_if_overtaken
@transaction.atomic
def submit_correction(assignment: Assignment, edit: Edit, reason: str) -> None:
    """The answer that it replaces stays among the revisions, and in the trail."""
    hold_reader(assignment)
    _lock(assignment)
    require_correctable(assignment)
    reading = Reading.objects.select_related("revision").get(assignment=assignment)
    old, latest = reading.revision, _latest_revision(assignment.pk)
    if (old.writer, old.number) == (edit.writer, edit.number):
        return
    if latest and _is_outdated(edit, latest):
        raise ChangedElsewhere(latest)

    answer = completed(edit.answer, ReadingForm.of(assignment.reader.study), assignment)
    if answer == parse_answer(old.answer):
        raise InputError("This is the answer that you submitted. Change it, or go back to your worklist.")
    if not 0 < len(reason.strip()) <= MAX_REASON_LENGTH:
        raise InputError(f"Give the reason for the correction, in up to {MAX_REASON_LENGTH} characters.")
    reading.revision = _append(assignment, latest, edit, answer)
    reading.save(update_fields=["revision"])
    trail.record(
        CORRECTED,
        assignment,
        assignment.reader.user,
        old=old.answer,
        new=answer.as_json(),
        reason=reason.strip(),
    )


@transaction.atomic
def submit_reading(assignment: Assignment, answer: Answer, active_s: float) -> Reading:
    """Submits an answer that no page wrote, such as a simulated reader's, by the page's rules."""
    latest = _latest_revision(assignment.pk)
    base = latest.number if latest else 0
    edit = Edit(parse_answer(answer.as_json()), "direct", base + 1, base)
    return submit_edit(assignment, edit, round(active_s * 1000))


@transaction.atomic
def record_active_time(assignment: Assignment, writer: str, active_ms: int) -> None:
    if not _lock(assignment):
        _raise_active_time(assignment, writer, active_ms)


def _raise_active_time(assignment: Assignment, writer: str, active_ms: int) -> None:
    if not assignment.active_times.filter(writer=writer).update(active_ms=Greatest("active_ms", active_ms)):
        assignment.active_times.create(writer=writer, active_ms=active_ms)


def _lock(assignment: Assignment) -> bool:
    """Makes other transactions on this case wait, and says whether it has been submitted."""
    submitted_at, status, withdrawn_at = _locked_state(assignment.pk) or (None, None, None)
    if status != Study.Status.OPEN or withdrawn_at:
        raise InputError("This study is not open for reading. Ask its coordinator.")
    return submitted_at is not None


def _is_outdated(edit: Edit, latest: Revision | None) -> bool:
    """Whether the same writer has already saved this edit or a later one."""
    if latest is None:
        return False
    if latest.writer != edit.writer and not edit.base == latest.number < edit.number:
        raise ChangedElsewhere(latest)
    return edit.number <= latest.number


def _append(assignment: Assignment, latest: Revision | None, edit: Edit, answer: Answer) -> Revision:
    revision = _following(assignment, latest, edit, answer)
    revision.save(force_insert=True)
    return revision


def _following(assignment: Assignment, latest: Revision | None, edit: Edit, answer: Answer) -> Revision:
    return Revision(
        assignment_id=assignment.pk,
        number=edit.number,
        follows=latest.number if latest else 0,
        writer=edit.writer,
        answer=answer.as_json(),
    )
