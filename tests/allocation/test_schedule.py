from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from readerstudy.allocation import schedule
from readerstudy.allocation.blocks import free_seat

strata = st.tuples(st.sampled_from(["PZ", "TZ", "AS"]), st.booleans())
seeds = st.integers(0, 10**6)


def numbered(rows):
    return [schedule.Case(number, *row) for number, row in enumerate(rows, 1)]


cases = st.lists(st.tuples(st.integers(0, 15), strata), min_size=1, max_size=40).map(numbered)


@given(cases, st.integers(1, 5), seeds)
def test_a_patients_findings_share_a_block_whatever_their_order(cases, blocks, seed):
    block_of = schedule.blocks_of(cases, blocks, seed)
    assert len({(case.patient, block_of[case.number]) for case in cases}) == len(
        {case.patient for case in cases}
    )
    assert schedule.blocks_of(cases[::-1], blocks, seed) == block_of


@given(st.lists(strata, min_size=1, max_size=60), st.integers(2, 5), seeds)
def test_blocks_of_single_findings_differ_by_at_most_one_in_size_truth_and_zone(kinds, blocks, seed):
    cases = numbered(enumerate(kinds))
    block_of = schedule.blocks_of(cases, blocks, seed)
    for kind_of in (lambda case: None, lambda case: case.stratum[1], lambda case: case.stratum):
        counts = Counter((kind_of(case), block_of[case.number]) for case in cases)
        for kind in map(kind_of, cases):
            spread = [counts[kind, block] for block in range(1, blocks + 1)]
            assert max(spread) - min(spread) <= 1


@given(cases, seeds)
def test_a_crossover_reads_each_case_in_both_arms_and_the_two_turns_mirror_each_other(cases, seed):
    first, second = (
        {(slot.case, slot.session): slot.arm for slot in schedule.crossover(cases, seed, "reader", turn)}
        for turn in (0, 1)
    )
    for case in cases:
        assert {first[case.number, 1], first[case.number, 2]} == {0, 1}
        assert second[case.number, 1] != first[case.number, 1]
    assert len({(case.patient, first[case.number, 1]) for case in cases}) == len(
        {case.patient for case in cases}
    )


@given(cases, seeds)
def test_a_sequential_order_has_all_of_a_patients_first_looks_before_any_second(cases, seed):
    slots = schedule.sequential(cases, seed, "reader")
    for patient in {case.patient for case in cases}:
        own = [case.number for case in cases if case.patient == patient]
        assert [slot.arm for slot in slots if slot.case in own] == [0] * len(own) + [1] * len(own)


@given(st.integers(1, 4), st.integers(1, 3))
def test_seats_give_each_block_and_turn_its_share_of_each_group(blocks, share):
    taken = []
    for group in ("experienced", "inexperienced"):
        for _ in range(2 * blocks * share):
            taken.append((group, free_seat(group, taken, blocks)))
    assert set(Counter(taken).values()) == {share}
