import numpy as np
import pytest

from readerstudy.errors import InputError
from readerstudy.stats.combination import combine_with_model, combine_with_second_reader

NAN = np.nan


def test_halves_round_up_and_a_missing_category_stays_missing():
    combined = combine_with_model([[1, 2, 3, 4, 1, None]], [2, 3, 4, 5, 5, 3])
    np.testing.assert_equal(combined.unrounded, [[1.5, 2.5, 3.5, 4.5, 3, NAN]])
    np.testing.assert_equal(combined.rounded, [[2, 3, 4, 5, 3, NAN]])


def test_the_second_reader_is_the_next_who_rated_the_lesion_and_never_oneself():
    combined = combine_with_second_reader([[1, 1, 4], [2, NAN, NAN], [5, 4, NAN]])
    np.testing.assert_equal(combined.unrounded, [[1.5, 2.5, NAN], [3.5, NAN, NAN], [3, 2.5, NAN]])


def test_raw_scores_or_other_lesions_are_refused_as_bins():
    with pytest.raises(InputError, match="not a PI-RADS category"):
        combine_with_model([[1, 2]], [0.2, 0.9])
    with pytest.raises(InputError, match="the same lesions"):
        combine_with_model([[1, 2]], [3])
