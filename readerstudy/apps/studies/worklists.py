"""Turning a protocol into each reader's assignments."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import F
from django.utils import timezone

from readerstudy.allocation import schedule
from readerstudy.allocation.blocks import Seat, free_seat
from readerstudy.allocation.order import shuffled
from readerstudy.apps.accounts.models import User
from readerstudy.apps.bulk import insert_rows
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.jobs.progress import unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.studies.amendments import held
from readerstudy.apps.studies.candidates import frozen_outcomes
from readerstudy.apps.studies.models import Arm, Assignment, Protocol, Study, StudyCase, StudyReader
from readerstudy.apps.studies.tasks import WORKLISTS

# Of a case and a reader. The worklists of this many take about a tenth of a second.
PAIRS_AT_ONCE = 3_000


def planned(study: Study, cases: Sequence[StudyCase]) -> list[schedule.Case]:
    """cases: with their exams and findings loaded."""
    # A reader who joins after an amendment must get the same halves and repeats as the others.
    truth = frozen_outcomes(study)
    return [
        schedule.Case(
            case.number,
            case.exam.patient_id,
            (case.finding.zone if case.finding else "", truth[case.subject_id]),
        )
        for case in cases
    ]


def set_blocks(study: Study) -> None:
    cases = list(study.cases.select_related("exam", "finding"))
    block_of = schedule.blocks_of(planned(study, cases), study.protocol.blocks, study.seed)
    for block in set(block_of.values()):
        study.cases.filter(number__in=[one for one, its in block_of.items() if its == block]).update(
            block=block
        )


def seat_readers(study: Study, newcomers: Sequence[StudyReader]) -> None:
    """A newcomer goes to the emptiest block, and so takes the place of a reader who withdrew."""
    seated = study.active_readers().filter(started_at__isnull=False)
    taken = [(reader.group, Seat(reader.block, reader.turn)) for reader in seated]
    by_number = {reader.number: reader for reader in newcomers}
    in_random_order = (by_number[number] for number in shuffled(by_number, study.seed, "seats"))
    for reader in sorted(in_random_order, key=lambda reader: reader.group):
        seat = free_seat(reader.group, taken, study.protocol.blocks)
        taken.append((reader.group, seat))
        reader.block, reader.turn, reader.started_at = seat.block, seat.turn, timezone.now()
        reader.awaits_worklist = True
        reader.save(update_fields=["block", "turn", "started_at", "awaits_worklist"])


def request_update(study: Study, actor: User) -> None:
    """Brings a small study's worklists up to date now, and leaves a large one's to a job."""
    if study.is_draft:
        return
    if study.cases.count() * study.readers.count() > PAIRS_AT_ONCE:
        jobs.start(WORKLISTS, study.pk, actor)
    else:
        update_worklists(study, study.readers.all())


def update_worklists(study: Study, readers: Collection[StudyReader], progress: Progress = unwatched) -> None:
    """Writes those that are awaited, closes the gaps that an erasure left, and moves due dates.

    Each reader's is a transaction of its own, since SQLite's other writers wait for each.
    """
    cases = list(study.cases.select_related("exam", "finding"))
    plans = list(zip(cases, planned(study, cases), strict=True))
    for done, reader in enumerate(readers):
        progress(done / len(readers), f"Writing worklist {done + 1} of {len(readers)}")
        own = [plan for case, plan in plans if case.block == reader.block]
        slots = _slots(study.protocol, own, reader) if reader.awaits_worklist else []
        with _in_turn():
            held(study).protocol.refresh_from_db()
            if StudyReader.objects.filter(pk=reader.pk, awaits_worklist=True).update(awaits_worklist=False):
                _write(study, reader, slots)
                reader.awaits_worklist = False
            else:
                _close_gaps(reader)
                _move_due_dates(study.protocol, reader)


def training_arm(protocol: Protocol) -> Arm:
    """Readers practise with the aid where it can be made for patients outside the study."""
    arms = list(protocol.study.arms.all())
    return arms[-1] if protocol.can_aid_any_case or not arms[-1].is_aided else arms[0]


@contextmanager
def _in_turn() -> Iterator[None]:
    """A transaction, and then a pause as long: SQLite keeps no queue, so those who wait need a gap."""
    start = time.monotonic()
    with transaction.atomic():
        yield
    if not connection.in_atomic_block:
        time.sleep(time.monotonic() - start)


def _write(study: Study, reader: StudyReader, slots: Sequence[schedule.Slot]) -> None:
    protocol, arms = study.protocol, list(study.arms.values_list("pk", flat=True))
    cases, practised = dict(study.cases.values_list("number", "pk")), training_arm(protocol).pk
    worklist = [(case.pk, practised, 0, False) for case in study.training_cases()]
    # A patient may have been erased since the slots were drawn.
    worklist += [
        (cases[one.case], arms[one.arm], one.session, one.is_repeat) for one in slots if one.case in cases
    ]
    # Django's `connection` looks up the thread's own at each use, which would double the time.
    database = connections[DEFAULT_DB_ALIAS]
    due_at = [
        database.ops.adapt_datetimefield_value(_due_at(protocol, reader, session))
        for session in range(protocol.sessions + 1)
    ]
    key = Assignment._meta.pk
    insert_rows(
        database,
        Assignment,
        ("id", "reader_id", "position", "case_id", "arm_id", "session", "is_repeat", "due_at"),
        (
            (key.get_db_prep_value(key.get_default(), database), reader.pk, position, *row, due_at[row[2]])
            for position, row in enumerate(worklist, 1)
        ),
    )


def _close_gaps(reader: StudyReader) -> None:
    positions = list(reader.assignments.values_list("position", flat=True))
    last_by_shift = {position - wanted: position for wanted, position in enumerate(positions, 1)}
    # In two steps, since a database may check that positions are unique row by row.
    offset, after = max(positions, default=0), last_by_shift.pop(0, 0)
    for shift, last in last_by_shift.items():
        run = reader.assignments.filter(position__gt=after, position__lte=last)
        run.update(position=F("position") - shift + offset)
    reader.assignments.filter(position__gt=offset).update(position=F("position") - offset)


def _move_due_dates(protocol: Protocol, reader: StudyReader) -> None:
    for session in range(protocol.sessions + 1):
        due_at = _due_at(protocol, reader, session)
        unread = reader.assignments.filter(submitted_at=None, session=session)
        unread.exclude(due_at=due_at).update(due_at=due_at)


def _slots(protocol: Protocol, cases: Sequence[schedule.Case], reader: StudyReader) -> list[schedule.Slot]:
    seed, name = protocol.study.seed, f"reader {reader.number}"
    if protocol.design == Protocol.Design.CROSSOVER:
        slots = schedule.crossover(cases, seed, name, reader.turn)
    elif protocol.design == Protocol.Design.SEQUENTIAL:
        slots = schedule.sequential(cases, seed, name)
    else:
        slots = schedule.single(cases, seed, name)
    return [*slots, *schedule.repeats(slots, cases, protocol.repeated_patients, seed, name)]


def _due_at(protocol: Protocol, reader: StudyReader, session: int) -> datetime | None:
    if not (protocol.days_per_session and reader.started_at):
        return None
    earlier = max(session - 1, 0)
    days = (earlier + 1) * protocol.days_per_session + earlier * protocol.washout_days
    return reader.started_at + timedelta(days=days)
