"""Turning a protocol into each reader's assignments."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from readerstudy.allocation import schedule
from readerstudy.allocation.blocks import Seat, free_seat
from readerstudy.allocation.order import shuffled
from readerstudy.apps.studies.candidates import frozen_outcomes
from readerstudy.apps.studies.models import Arm, Assignment, Protocol, Study, StudyCase, StudyReader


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
    for case in cases:
        case.block = block_of[case.number]
    StudyCase.objects.bulk_update(cases, ["block"], batch_size=500)


def give_worklists(study: Study, newcomers: Sequence[StudyReader]) -> None:
    """A newcomer goes to the emptiest block, and so takes the place of a reader who withdrew."""
    protocol, arms = study.protocol, list(study.arms.all())
    cases = {case.number: case for case in study.cases.select_related("exam", "finding")}
    plans = planned(study, list(cases.values()))
    training = list(study.training_cases())
    practised = training_arm(protocol)
    seated = study.active_readers().filter(started_at__isnull=False)
    taken = [(reader.group, Seat(reader.block, reader.turn)) for reader in seated]
    by_number = {reader.number: reader for reader in newcomers}
    in_random_order = (by_number[number] for number in shuffled(by_number, study.seed, "seats"))
    for reader in sorted(in_random_order, key=lambda reader: reader.group):
        seat = free_seat(reader.group, taken, protocol.blocks)
        taken.append((reader.group, seat))
        reader.block, reader.turn, reader.started_at = seat.block, seat.turn, timezone.now()
        reader.save(update_fields=["block", "turn", "started_at"])
        own = [plan for plan in plans if cases[plan.number].block == seat.block]
        worklist = [Assignment(case=case, arm=practised, session=0) for case in training] + [
            Assignment(
                case=cases[slot.case], arm=arms[slot.arm], session=slot.session, is_repeat=slot.is_repeat
            )
            for slot in _slots(protocol, own, reader)
        ]
        for position, assignment in enumerate(worklist, 1):
            assignment.reader, assignment.position = reader, position
            assignment.due_at = _due_at(protocol, reader, assignment.session)
        Assignment.objects.bulk_create(worklist)


def training_arm(protocol: Protocol) -> Arm:
    """Readers practise with the aid where it can be made for patients outside the study."""
    arms = list(protocol.study.arms.all())
    return arms[-1] if protocol.can_aid_any_case or not arms[-1].is_aided else arms[0]


def move_due_dates(protocol: Protocol) -> None:
    """After an amendment of the washout or of the time allowed."""
    for reader in protocol.study.readers.filter(started_at__isnull=False):
        unread = reader.assignments.filter(submitted_at=None)
        for session in set(unread.values_list("session", flat=True)):
            unread.filter(session=session).update(due_at=_due_at(protocol, reader, session))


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
