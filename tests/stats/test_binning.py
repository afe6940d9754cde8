import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from readerstudy.errors import InputError
from readerstudy.stats.binning import Outcome, bin_scores, modal_categories

pytestmark = pytest.mark.filterwarnings("error")


def one_head(scores, modal, patients=None):
    return bin_scores(scores, ["PZ"] * len(scores), patients or range(len(scores)), [modal])


def noisy_study(count, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.random(count)
    return scores, np.clip(np.round(1 + 4 * scores + rng.normal(0, 0.8, count)), 1, 5)


@pytest.mark.parametrize(
    ("given_categories", "modal"),
    [
        ([1, 1, 1, 4, 5, 5], 1),
        ([2, 2, 3, 3, 5, 5], 3),
        ([1, 2, 2, 3, 5, 5], 2),
        ([2, 2, 2, 4, 4, 4], 4),
        ([3, None, 4], 4),
        ([None, None], np.nan),
    ],
)
def test_a_tied_mode_goes_to_the_nearest_the_median_and_then_the_higher(given_categories, modal):
    np.testing.assert_equal(modal_categories([[value] for value in given_categories]), [modal])


def test_a_patients_own_categories_do_not_move_their_bins():
    scores, modal = noisy_study(30)
    patients = [0] * 8 + list(range(1, 23))
    low, high = (one_head(scores, [own] * 8 + list(modal[8:]), patients) for own in (1, 5))
    assert low.heads[0].outcome is high.heads[0].outcome is Outcome.REGRESSION
    assert low.bins[:8].tolist() == high.bins[:8].tolist()
    assert low.bins[8:].tolist() != high.bins[8:].tolist()


def test_each_head_is_scaled_and_fitted_alone():
    scores, modal = noisy_study(20)
    both = bin_scores(
        [*scores, *(0.9 + scores / 50)], ["PZ"] * 20 + ["TZ/AS"] * 20, range(40), [[*modal] * 2]
    )
    assert both.bins[:20].tolist() == both.bins[20:].tolist() == one_head(scores, modal).bins.tolist()
    assert (both.scaled[20:].min(), both.scaled[20:].max()) == (0, 1)
    other = both.heads[1]
    assert other.lesions.tolist() == list(range(20, 40))
    assert other.curve_raw[[0, -1]] == pytest.approx([both.raw[20:].min(), both.raw[20:].max()])
    assert other.sentence.startswith("TZ/AS head, 20 lesions: each bin comes from a proportional-odds")


def test_an_unrated_lesion_gets_a_bin_and_moves_no_other():
    scores, modal = noisy_study(20)
    plain, extended = one_head(scores, modal), one_head([*scores, scores.max()], [*modal, None])
    assert extended.bins.tolist() == [*plain.bins, 5]


@pytest.mark.parametrize(
    ("scores", "modal", "outcome", "bins"),
    [
        ([0, 0.1, 0.2, 0.5, 0.55, 0.9, 1], [2, 2, 2, 3, 3, 5, 5], Outcome.SEPARATED, [2, 2, 2, 3, 3, 5, 5]),
        ([0, 0.1, 0.3, 0.5, 0.7, 1], [4] * 6, Outcome.ONE_CATEGORY, [4] * 6),
        ([0, 0.1, 0.3, 0.5, 0.7, 1], [5, 4, 4, 3, 2, 2], Outcome.NOT_RISING, [1, 1, 2, 3, 4, 5]),
        ([0, 0.1, 0.3, 0.5, 0.7, 1], [5, 3, 4, 2, 3, 2], Outcome.NOT_RISING, [1, 1, 2, 3, 4, 5]),
        ([0, 0.1, 0.3, 0.5, 0.7, 1], [4, 4, 3, 4, 3, 5], Outcome.NOT_RISING, [1, 1, 2, 3, 4, 5]),
        ([0.7] * 6, [1, 2, 3, 4, 5, 5], Outcome.NOT_RISING, [3] * 6),
        ([0.2, 0.3, 0.4, 0.6], [2, 3, 2, 5], Outcome.TOO_FEW, [1, 2, 3, 5]),
        ([0, 0.1, 0.3, 0.5, 0.7, 1], [None] * 6, Outcome.TOO_FEW, [1, 1, 2, 3, 4, 5]),
        ([0.9], [5], Outcome.TOO_FEW, [3]),
    ],
)
def test_each_degenerate_head_has_its_stated_outcome(scores, modal, outcome, bins):
    binning = one_head(scores, modal)
    assert (binning.heads[0].outcome, binning.bins.tolist()) == (outcome, bins)


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 5), st.integers(0, 9)), min_size=1, max_size=16))
def test_any_study_gets_bins_from_a_rule_that_never_falls(lesions):
    binning = one_head(*zip(*lesions, strict=True))
    assert set(binning.bins) <= {1, 2, 3, 4, 5}
    assert (np.diff(binning.heads[0].curve_bins) >= 0).all()


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="6 is not a PI-RADS category"):
        one_head([0.1, 0.2], [1, 6])
    with pytest.raises(InputError, match="finite score"):
        one_head([0.1, np.nan], [1, 2])
    with pytest.raises(InputError, match="the same lesions"):
        one_head([0.1, 0.2], [1, 2, 3])
