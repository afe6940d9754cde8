"""Comparing classifiers by their ranks over repeated runs (Demšar 2006)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.intervals import holm


@dataclass(frozen=True)
class RankTest:
    mean_ranks: list[float]
    """1 is the best."""
    friedman: float
    friedman_p: float
    iman_davenport: float
    """Infinite where every run gives the same order."""
    iman_davenport_p: float
    holm_p: list[float | None]
    """Of each against the best, whose own is None."""


def rank_test(figures: FloatArray) -> RankTest:
    """figures: (runs, classifiers), higher for the better. Ties share their ranks."""
    from scipy.stats import rankdata

    runs, count = figures.shape
    ranks = rankdata(-figures, axis=1).mean(axis=0)
    friedman = float(12 * runs / (count * (count + 1)) * ((ranks - (count + 1) / 2) ** 2).sum())
    disagreement = runs * (count - 1) - friedman
    f = (runs - 1) * friedman / disagreement if disagreement > 1e-9 else np.inf
    best = int(ranks.argmin())
    z = (np.delete(ranks, best) - ranks[best]) / np.sqrt(count * (count + 1) / (6 * runs))
    adjusted: list[float | None] = [*holm((2 * special.ndtr(-z)).tolist())]
    adjusted.insert(best, None)
    f_p = float(special.fdtrc(count - 1, (count - 1) * (runs - 1), f))
    return RankTest(ranks.tolist(), friedman, float(special.chdtrc(count - 1, friedman)), f, f_p, adjusted)


def wilcoxon_p(a: FloatArray, b: FloatArray) -> float:
    """The signed-rank test of paired figures, two-sided."""
    from scipy.stats import wilcoxon

    differences = np.round(a - b, 12)
    return float(wilcoxon(differences).pvalue) if differences.any() else 1.0
