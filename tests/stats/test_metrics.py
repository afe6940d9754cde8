"""The closed forms and shortcuts, against their definitions worked out pair by pair."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from readerstudy.stats import pair_sums
from readerstudy.stats.bootstrap import bootstrap_covariances, patient_counts
from readerstudy.stats.metrics import Auc, Proportion


@st.composite
def tables(draw):
    """Three columns with ties, gaps and mixed patients; the first is on a short scale."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    cases = draw(st.integers(4, 60))
    scores = random.integers(0, [[3], [draw(st.sampled_from([2, 40, 10**6]))], [60]], (3, cases)).astype(
        float
    )
    scores[random.random(scores.shape) < draw(st.sampled_from([0, 0.3]))] = np.nan
    truth = random.permutation(cases) < draw(st.integers(1, cases - 1))
    patient = np.unique(random.integers(0, draw(st.integers(2, cases)), cases), return_inverse=True)[1]
    return scores, truth, patient, random.uniform(0.2, 1, cases) * truth + ~truth


def successes(scores, truth):
    return (1 + np.sign(scores[:, truth, None] - scores[:, None, ~truth])) / 2


def by_definition(scores, truth, weights):
    pairs = successes(scores, truth)
    pair_weights = np.outer(weights[truth], weights[~truth]) * ~np.isnan(pairs)
    with np.errstate(invalid="ignore"):
        return np.nansum(pairs * pair_weights, axis=(1, 2)) / pair_weights.sum(axis=(1, 2))


@given(tables())
def test_auc_and_its_jackknife_equal_recounting_the_pairs(table):
    scores, truth, patient, weights = table
    auc = Auc(*table)
    np.testing.assert_allclose(auc.values, by_definition(scores, truth, weights), atol=1e-12)
    recounted = [by_definition(scores, truth, weights * (patient != left)) for left in np.unique(patient)]
    np.testing.assert_allclose(auc.left_out().T, recounted, atol=1e-10)


@given(tables())
def test_a_resample_equals_recounting_with_patients_repeated(table):
    scores, truth, patient, weights = table
    (counts,) = patient_counts(truth, patient, 5, seed=0)
    recounted = [by_definition(scores, truth, weights * drawn[patient]) for drawn in counts.T]
    np.testing.assert_allclose(Auc(*table).resampled(counts).T, recounted, atol=1e-6)


@given(tables(), st.sampled_from([0, pair_sums._LARGEST_TABLE]))
def test_both_ways_of_summing_products_equal_multiplying_the_pairs(table, largest_table):
    scores, truth, _, _ = table
    pairs = np.nan_to_num(successes(scores, truth))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pair_sums, "_LARGEST_TABLE", largest_table)
        sums = pair_sums.pair_sums(Auc(scores, truth, np.arange(len(truth))))
    for found, second in zip(sums.products, ("dh", "dk", "eh", "ek"), strict=True):
        np.testing.assert_allclose(found, np.einsum(f"adh,b{second}->ab", pairs, pairs), atol=1e-9)


def test_patients_are_drawn_within_their_class():
    truth, patient = np.array([1, 0, 1, 1, 0, 0, 0, 0], bool), np.array([0, 0, 1, 2, 3, 4, 5, 6])
    counts = np.hstack(list(patient_counts(truth, patient, 30_000, seed=0)))
    assert counts.shape == (7, 30_000)
    assert (set(counts[:3].sum(axis=0)), set(counts[3:].sum(axis=0))) == ({2}, {3})
    assert counts.mean(axis=1) == pytest.approx([2 / 3] * 3 + [3 / 4] * 4, abs=0.02)


def test_the_bootstrap_variance_of_a_proportion_is_the_unbiased_one():
    truth, patient = np.arange(12) < 5, np.arange(12)
    sensitivity = Proportion(np.array([patient < 2]), np.array([truth]), patient)
    ((variance,),) = bootstrap_covariances([sensitivity], truth, patient, 50_000, seed=0)[0]
    assert variance == pytest.approx(0.4 * 0.6 / 4, rel=0.02)
