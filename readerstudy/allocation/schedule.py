"""One reader's worklist. It follows from the seed and the reader's own seat, and from nobody else's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from readerstudy.allocation.blocks import dealt
from readerstudy.allocation.order import shuffled
from readerstudy.allocation.sampling import Stratum, balanced_sample


@dataclass(frozen=True)
class Case:
    number: int
    patient: int
    stratum: Stratum


@dataclass(frozen=True)
class Slot:
    case: int
    arm: int
    """0 for the baseline."""
    session: int = 1
    is_repeat: bool = False


def by_patient(cases: Sequence[Case]) -> dict[int, list[Case]]:
    """Keyed by each patient's lowest case number, which depends on no database."""
    grouped = defaultdict(list)
    for case in sorted(cases, key=lambda case: case.number):
        grouped[case.patient].append(case)
    return {own[0].number: own for own in grouped.values()}


def blocks_of(cases: Sequence[Case], blocks: int, seed: int, purpose: str = "blocks") -> dict[int, int]:
    """By case number. A patient's cases stay together."""
    patients = by_patient(cases)
    strata = {key: [case.stratum for case in own] for key, own in patients.items()}
    hands = dealt(strata, blocks, seed, purpose)
    return {case.number: hands[key] for key, own in patients.items() for case in own}


def single(cases: Sequence[Case], seed: int, reader: str) -> list[Slot]:
    return [Slot(number, 0) for number in shuffled((case.number for case in cases), seed, reader)]


def sequential(cases: Sequence[Case], seed: int, reader: str) -> list[Slot]:
    """Patient by patient: all of their cases in the first arm, and then in the second."""
    patients = by_patient(cases)
    return [
        replace(slot, arm=arm)
        for patient in shuffled(patients, seed, reader)
        for arm in (0, 1)
        for slot in single(patients[patient], seed, reader)
    ]


def crossover(cases: Sequence[Case], seed: int, reader: str, turn: int) -> list[Slot]:
    """Half of the patients start in each arm. The other turn swaps the halves."""
    half = blocks_of(cases, 2, seed, "halves")
    return [
        Slot(slot.case, (half[slot.case] + turn + session) % 2, session)
        for session in (1, 2)
        for slot in single(cases, seed, f"{reader}, session {session}")
    ]


def repeats(
    slots: Sequence[Slot], cases: Sequence[Case], patient_count: int, seed: int, reader: str
) -> Iterator[Slot]:
    """A last session, which replays the first for a balanced sample. A block's readers share the sample."""
    patients = by_patient(cases)
    worst = {
        key: max((case.stratum for case in own), key=lambda one: one[1]) for key, own in patients.items()
    }
    chosen = balanced_sample(worst, min(patient_count, len(patients)), seed)
    session = max((slot.session for slot in slots), default=0) + 1
    for patient in shuffled(chosen, seed, f"{reader}, repeats"):
        own = {case.number for case in patients[patient]}
        for slot in slots:
            if slot.session == 1 and slot.case in own:
                yield replace(slot, session=session, is_repeat=True)
