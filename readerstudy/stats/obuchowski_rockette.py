"""The Obuchowski-Rockette model, with Hillis's (2007) degrees of freedom, for any metric and covariance."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from scipy import special

from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.contrasts import Contrast, contrast, pooled_contrast
from readerstudy.stats.intervals import NO_VARIANCE, SMALLEST_P, Estimation
from readerstudy.stats.panels import Panel
from readerstudy.stats.results import OverallTest
from readerstudy.stats.settings import Fixed


@dataclass(frozen=True)
class Components:
    """The parts of a contrast's variance. They add up to `between_readers + shared_cases`."""

    between_readers: float
    unshared_cases: float
    """The part of `between_readers` that is expected from case noise alone."""
    shared_cases: float
    """An estimate, which can be negative."""


@dataclass(frozen=True, eq=False)
class ObuchowskiRockette:
    values: FloatArray
    covariance: FloatArray
    fixed: Fixed = "none"
    pooled: Sequence[Panel] = ()
    """Modalities whose differences share one error term."""

    def mean(self, panel: Panel) -> float:
        return float(self.values[list(panel.columns)].mean())

    def design(self, a: Panel, b: Panel | None) -> Contrast:
        return pooled_contrast(self.pooled) if b is not None and self.pooled else contrast(a, b)

    def components(self, design: Contrast) -> Components:
        values = self.values[design.columns]
        values = values - values[0]  # Equal values then give exactly no variance.
        covariance = self.covariance[np.ix_(design.columns, design.columns)]
        return Components(
            max(float(values @ design.between_readers @ values), 0.0),
            float((design.between_readers * covariance).sum()),
            float((design.shared_cases * covariance).sum()),
        )

    def estimate(self, a: Panel, b: Panel | None = None, patients: int | None = None) -> Estimation:
        """a's mean, or a minus b. Given the `patients` in a class, the degrees of freedom are calibrated."""
        value = self.mean(a) - (self.mean(b) if b else 0)
        design = self.design(a, b)
        parts = self.components(design)
        # Hillis takes the covariances as known, which they are not in a study of 32 cases.
        case_df = inf if patients is None else max(2 * (patients - 1), 1)
        if self.fixed == "readers":
            # A negative Cov2 - Cov3 counts as 0 for the other J - 1 readers, as in RJafroc.
            restored = max(-parts.shared_cases, 0) * (design.readers - 1) / design.readers
            return Estimation(value, parts.unshared_cases + parts.shared_cases + restored, case_df)
        if self.fixed == "cases":
            return Estimation(value, parts.between_readers, design.reader_df)
        if not design.reader_df:
            return Estimation(value, parts.shared_cases, case_df)
        of_readers, shared = parts.between_readers, max(parts.shared_cases, 0)
        if patients is not None:
            # Few readers usually scatter less than readers do, and then earn too many degrees of freedom.
            # Dividing by the median of their chi-squared makes too little as likely as too much.
            of_readers *= design.reader_df / float(special.chdtri(design.reader_df, 0.5))
        uncertainty = of_readers**2 / design.reader_df + shared**2 / case_df
        total = (of_readers + shared) ** 2
        df = total / uncertainty if uncertainty > 1e-12 * total else inf
        return Estimation(value, parts.between_readers + shared, df)

    def overall_test(self) -> OverallTest | None:
        if not self.pooled:
            return None
        error = self.estimate(self.pooled[0], self.pooled[1])
        if error.variance < NO_VARIANCE:
            return None
        f = 2 * float(np.var([self.mean(panel) for panel in self.pooled], ddof=1)) / error.variance
        df1 = len(self.pooled) - 1
        p = special.chdtrc(df1, f * df1) if error.df == inf else special.fdtrc(df1, error.df, f)
        return OverallTest(f, df1, None if error.df == inf else error.df, max(float(p), SMALLEST_P))
