"""The U-statistic variance of the FDA's iMRMC (Gallas and others 2009), for any pattern of readings."""

from dataclasses import dataclass, replace
from math import floor, inf

import numpy as np

from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.intervals import Estimation
from readerstudy.stats.metrics import Auc
from readerstudy.stats.pair_sums import pair_sums
from readerstudy.stats.panels import Panel

# Eight sums, over the same or any reader, healthy case and diseased case, become sums over same or different.
_SAME_OR_OTHER = np.array([[1, 0], [-1, 1]])
_EXCLUSIVE = np.kron(_SAME_OR_OTHER, np.kron(_SAME_OR_OTHER, _SAME_OR_OTHER))
# Which of the eight share only the healthy case, only the diseased case, or only the reader.
_SOURCES = [6, 5, 3]
_NORMAL_ABOVE_DF = 50


@dataclass(frozen=True, eq=False)
class _Moments:
    covariance: float
    source_variances: FloatArray
    """Biased estimates for healthy cases, diseased cases and readers."""
    source_shares: FloatArray
    """The share of products that have each in common: about 1 / n, or 0 if the panels share none."""

    @property
    def source_df(self) -> FloatArray:
        return np.maximum(np.round(1 / self.source_shares - 1), 1)


class UStatistic:
    """`biased` gives the maximum-likelihood form, which is larger."""

    def __init__(self, auc: Auc, biased: bool = False) -> None:
        self.auc, self.sums, self.biased = auc, pair_sums(auc), biased

    def mean(self, panel: Panel) -> float:
        """Readers weigh by their number of pairs."""
        columns = list(panel.columns)
        return float(self.auc.wins[columns].sum() / (self.auc.diseased * self.auc.healthy)[columns].sum())

    def estimate(self, a: Panel, b: Panel | None = None) -> Estimation:
        """With iMRMC's reference distribution: whole degrees of freedom, and the normal above 50."""
        exact = self.with_gallas_df(a, b)
        return replace(exact, df=inf if exact.df > _NORMAL_ABOVE_DF else floor(exact.df))

    def with_gallas_df(self, a: Panel, b: Panel | None = None) -> Estimation:
        if b is None:
            a = _as_if_read_by_all(a, a)
            own = self._moments(a, a)
            return _satterthwaite(
                self.mean(a), own.covariance, own.source_variances**2 / own.source_df**3, own.source_df
            )
        a, b = _as_if_read_by_all(a, b), _as_if_read_by_all(b, a)
        first, second, crossed = self._moments(a, a), self._moments(b, b), self._moments(a, b)
        df = np.minimum(first.source_df, second.source_df)
        shared = np.where(crossed.source_shares > 0, crossed.source_variances, 0)
        sources = first.source_variances + second.source_variances - 2 * shared
        return _satterthwaite(
            self.mean(a) - self.mean(b),
            (first.covariance - crossed.covariance) + (second.covariance - crossed.covariance),
            sources**2 / df**3,
            df,
        )

    def _moments(self, a: Panel, b: Panel) -> _Moments:
        same_reader = np.array(a.readers)[:, None] == np.array(b.readers)
        products, counts = (
            np.concatenate([block[:, same_reader].sum(axis=1), block.sum(axis=(1, 2))])
            for block in (
                sums[:, np.array(a.columns)[:, None], b.columns]
                for sums in (self.sums.products, self.sums.counts)
            )
        )
        biased = products / np.maximum(counts, 1)
        exclusive_counts = _EXCLUSIVE @ counts
        moments = biased if self.biased else _EXCLUSIVE @ products / np.maximum(exclusive_counts, 1)
        covariance = exclusive_counts / counts[-1] @ (moments - moments[-1])
        return _Moments(float(covariance), biased[_SOURCES] - biased[-1], counts[_SOURCES] / counts[-1])


def _as_if_read_by_all(panel: Panel, other: Panel) -> Panel:
    """A fixed reader, repeated for each of the other side's readers, has no variance between readers."""
    if len(panel.readers) > 1:
        return panel
    readers = other.readers if len(other.readers) > 1 else ("first copy", "second copy")
    return replace(panel, readers=readers, columns=panel.columns * len(readers))


def _satterthwaite(
    value: float, variance: float, uncertainties: FloatArray, source_df: FloatArray
) -> Estimation:
    total = float(uncertainties.sum())
    return Estimation(value, variance, max(variance**2 / total, float(source_df.min())) if total else inf)
