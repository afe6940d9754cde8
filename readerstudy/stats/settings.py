"""The choices that an analysis depends on. The same settings and table always give the same numbers."""

from dataclasses import dataclass
from math import isfinite
from typing import Literal, get_args

from readerstudy.errors import InputError
from readerstudy.stats.serial import Serial

Method = Literal["bootstrap", "or", "ustat", "ustat-mle"]
Covariance = Literal["jackknife", "delong", "unbiased"]
Fixed = Literal["none", "readers", "cases"]
Alternative = Literal["two-sided", "greater", "less"]

MIN_RESAMPLES, MAX_RESAMPLES = 100, 1_000_000


@dataclass(frozen=True)
class Settings(Serial):
    method: Method = "bootstrap"
    covariance: Covariance = "jackknife"
    """For the method "or"."""
    fixed: Fixed = "none"
    resamples: int = 10_000
    seed: int = 0
    alpha: float = 0.05
    comparisons: tuple[tuple[str, str], ...] | None = None
    """Pairs of estimates' names, (a, b), for a minus b. None chooses them from the table."""
    primary: tuple[str, str] | None = None
    """None takes the first comparison."""
    alternative: Alternative = "two-sided"
    """For the primary comparison: "greater" claims that a is the better. One side is tested at alpha / 2."""
    margin: float = 0.0
    """For non-inferiority: how much worse the side that `alternative` favours may be."""
    thresholds: tuple[float, ...] | None = None
    """Scores from a threshold up are positive. None takes 3 and 4 on a five-point scale, 1 on yes or no."""

    def __post_init__(self) -> None:
        choices = {"method": Method, "covariance": Covariance, "fixed": Fixed, "alternative": Alternative}
        for name, kind in choices.items():
            if getattr(self, name) not in get_args(kind):
                raise InputError(f"The setting {name} must be one of: {', '.join(get_args(kind))}.")
        problems = {
            f"The number of resamples must be from {MIN_RESAMPLES} to {MAX_RESAMPLES:,}.": not (
                MIN_RESAMPLES <= self.resamples <= MAX_RESAMPLES
            ),
            "The seed must not be negative.": self.seed < 0,
            "Alpha must lie between 0 and 0.5, such as 0.05 for 95% intervals.": not 1e-9 < self.alpha < 0.5,
            "The margin must be a difference from 0 to below 1, such as 0.05.": not 0 <= self.margin < 1,
            'A margin needs a direction: set the alternative to "greater" or "less".': (
                self.margin and self.alternative == "two-sided"
            ),
            'A covariance is chosen only for the method "or".': (
                self.covariance != "jackknife" and self.method != "or"
            ),
            'The U-statistic takes readers and cases as random. To fix either, use the method "or".': (
                self.fixed != "none" and self.method.startswith("ustat")
            ),
            "A threshold must be a finite number.": not all(map(isfinite, self.thresholds or ())),
        }
        for message, present in problems.items():
            if present:
                raise InputError(message)
