"""Dividing patients and readers into balanced groups."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from readerstudy.allocation.order import shuffled
from readerstudy.allocation.sampling import Stratum

TURNS = (0, 1)


@dataclass(frozen=True)
class Seat:
    block: int
    """From 1."""
    turn: int
    """In a crossover, the two turns take each patient's arms in opposite orders."""


def dealt(patients: Mapping[int, Sequence[Stratum]], hands: int, seed: int, purpose: str) -> dict[int, int]:
    """Each patient's hand, from 1, with as even a mix of truth and zone as whole patients allow.

    patients: the strata of each one's cases.
    """

    def rank(patient: int) -> tuple[int, list[tuple[bool, str]]]:
        # Those with the most cases go first, so that the others can even out what they leave.
        return -len(patients[patient]), sorted((truth, zone) for zone, truth in patients[patient])

    held: dict[int, Counter[Stratum | bool | None]] = {hand: Counter() for hand in range(1, hands + 1)}
    hand_of = {}
    for patient in sorted(shuffled(patients, seed, purpose), key=rank):
        strata = patients[patient]
        kinds = ([truth for _, truth in strata], strata, [None] * len(strata))
        loads = {hand: [sum(own[one] for one in kind) for kind in kinds] for hand, own in held.items()}
        hand_of[patient] = hand = min(loads, key=loads.__getitem__)
        for kind in kinds:
            held[hand].update(kind)
    return hand_of


def free_seat(group: str, taken: Sequence[tuple[str, Seat]], blocks: int) -> Seat:
    """For one more reader: in the emptiest block, and then where their group is scarcest.

    taken: the group and the seat of each reader who is there already.
    """

    def crowding(seat: Seat) -> tuple[int, ...]:
        in_block = [other for other, its in taken if its.block == seat.block]
        in_seat = [other for other, its in taken if its == seat]
        in_turn = sum(its.turn == seat.turn for _, its in taken)
        return len(in_block), in_block.count(group), len(in_seat), in_seat.count(group), in_turn

    return min((Seat(*seat) for seat in product(range(1, blocks + 1), TURNS)), key=crowding)
