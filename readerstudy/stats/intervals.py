"""From a value, its variance and its degrees of freedom to intervals and p-values."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np
from scipy import special

from readerstudy.stats.results import Interval
from readerstudy.stats.settings import Alternative

SMALLEST_P = sys.float_info.min
# A variance below this is rounding error: one misranked pair in 100 million gives 1e-16.
NO_VARIANCE = 1e-18


@dataclass(frozen=True)
class Estimation:
    value: float
    variance: float
    df: float = inf

    @property
    def se(self) -> float:
        return sqrt(self.variance)

    def half_width(self, alpha: float) -> float:
        return float(special.stdtrit(self.df, 1 - alpha / 2)) * self.se

    def interval(self, alpha: float, lowest: float) -> Interval:
        reach = self.half_width(alpha)
        return max(self.value - reach, lowest), min(self.value + reach, 1.0)

    def score_interval(self, alpha: float) -> Interval:
        """Wilson's, for the binomial sample that has this variance. It leans towards 0.5, as errors do."""
        half_width = self.half_width(alpha)
        pull = half_width**2 / (self.value * (1 - self.value))
        centre, reach = self.value + pull / 2, sqrt(half_width**2 + pull**2 / 4)
        return (centre - reach) / (1 + pull), min((centre + reach) / (1 + pull), 1.0)

    def p_value(self, alternative: Alternative = "two-sided", margin: float = 0.0) -> float:
        if alternative == "two-sided":
            return 2 * float(special.stdtr(self.df, -abs(self.value) / self.se))
        advantage = self.value if alternative == "greater" else -self.value
        return float(special.stdtr(self.df, -(advantage + margin) / self.se))


def interval_at_the_edge(value: float, patients: int, alpha: float) -> Interval:
    """For a value of 0 or 1: Clopper and Pearson's limit for that many independent successes in a row."""
    limit = (alpha / 2) ** (1 / patients)
    return (limit, 1.0) if value > 0.5 else (0.0, 1 - limit)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
