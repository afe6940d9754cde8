from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readerstudy.allocation.order import shuffled
from readerstudy.allocation.sampling import balanced_sample
from readerstudy.errors import InputError

STRATA = st.lists(st.tuples(st.sampled_from(["PZ", "TZ", "AS"]), st.booleans()), min_size=2, max_size=80)


@given(STRATA, st.data(), st.integers(0, 1000))
def test_a_sample_is_as_balanced_as_its_cases_allow(strata, data, seed):
    size = data.draw(st.integers(2, len(strata)))
    sample = balanced_sample(dict(enumerate(strata)), size, seed)
    assert len(set(sample)) == size
    drawn, left = Counter(strata[case] for case in sample), Counter(strata)
    left -= drawn
    by_truth = Counter(strata[case][1] for case in sample)
    for zone, truth in left:
        assert by_truth[truth] >= by_truth[not truth] - 1
        assert all(drawn[zone, truth] >= count - 1 for (_, other), count in drawn.items() if other == truth)


def test_a_sample_follows_its_seed():
    strata = {case: ("PZ", case % 2 == 0) for case in range(100)}
    assert balanced_sample(strata, 10, 1) == balanced_sample(dict(reversed(strata.items())), 10, 1)
    assert balanced_sample(strata, 10, 1) != balanced_sample(strata, 10, 2)


def test_a_sample_larger_than_the_cohort_is_refused():
    with pytest.raises(InputError, match="only 1 cases"):
        balanced_sample({1: ("PZ", True)}, 2, 0)


def test_every_case_is_about_equally_likely_to_come_first():
    firsts = Counter(shuffled(range(4), 7, f"reader {reader}")[0] for reader in range(2000))
    assert all(430 < firsts[case] < 570 for case in range(4))
