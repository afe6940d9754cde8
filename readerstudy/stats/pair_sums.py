"""Sums of products of two columns' successes, from which the unbiased variances are made.

A success is 1, 0.5 or 0 for a diseased-healthy pair that is ranked rightly, tied or wrongly. No matrix of
pairs is ever built: 20,000 cases have 100 million.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from readerstudy.errors import InputError
from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray
from readerstudy.stats.metrics import Auc, below

_LARGEST_TABLE = 300_000


@dataclass(frozen=True, eq=False)
class PairSums:
    """(4, columns, columns): over two pairs that are the same, share the diseased case, share the healthy
    case, and over any two. Each kind includes the narrower ones."""

    products: FloatArray
    counts: FloatArray


def pair_sums(auc: Auc) -> PairSums:
    if auc.patients < len(auc.patient):
        raise InputError(
            "The U-statistic and unbiased variances need one case a patient, and some patients here have "
            'several. Use the method "bootstrap", or "or" with the jackknife or DeLong covariance.'
        )
    read = auc.weights > 0
    same = np.empty((len(read), len(read)))
    for a, b in combinations_with_replacement(range(len(read)), 2):
        both = read[a] & read[b]
        same[a, b] = same[b, a] = _same_pair(auc.levels[a, both], auc.levels[b, both], auc.truth[both])
    diseased = auc.diseased_weights @ auc.diseased_weights.T
    healthy = auc.healthy_weights @ auc.healthy_weights.T
    any_diseased, any_healthy = np.outer(auc.diseased, auc.diseased), np.outer(auc.healthy, auc.healthy)
    products = [
        same,
        auc.diseased_wins @ auc.diseased_wins.T,
        auc.healthy_wins @ auc.healthy_wins.T,
        np.outer(auc.wins, auc.wins),
    ]
    counts = [diseased * healthy, diseased * any_healthy, any_diseased * healthy, any_diseased * any_healthy]
    return PairSums(np.array(products), np.array(counts))


def _same_pair(a: IntArray, b: IntArray, truth: BoolArray) -> float:
    if truth.all() or not truth.any():
        return 0.0
    shape = (a.max() + 1, b.max() + 1)
    if shape[0] * shape[1] <= _LARGEST_TABLE:
        cells = a * shape[1] + b
        healthy = np.bincount(cells[~truth], minlength=shape[0] * shape[1]).reshape(shape).astype(float)
        return float(below(below(healthy, axis=0), axis=1).ravel()[cells[truth]].sum())
    # A success is (1 + sign) / 2, so a product of two needs only sums of signs and of their products.
    both = _concordance(a, b) - _concordance(a[truth], b[truth]) - _concordance(a[~truth], b[~truth])
    return (truth.sum() * (~truth).sum() + _lead(a, truth) + _lead(b, truth) + both) / 4


def _lead(levels: IntArray, truth: BoolArray) -> float:
    """Pairs ranked rightly less pairs ranked wrongly."""
    healthy = np.bincount(levels[~truth], minlength=levels.max() + 1).astype(float)
    return float((2 * below(healthy, axis=0)[levels[truth]] - healthy.sum()).sum())


def _concordance(a: IntArray, b: IntArray) -> int:
    """Concordant less discordant pairs of cases: the numerator of Kendall's tau-b."""
    from scipy.stats import kendalltau  # Slow to import, and only large continuous tables come here.

    untied = [(len(levels) ** 2 - float((np.bincount(levels) ** 2).sum())) / 2 for levels in (a, b)]
    return round(kendalltau(a, b).statistic * np.sqrt(untied[0] * untied[1])) if all(untied) else 0
