"""A metric, a covariance and a design, put together into estimates and comparisons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from readerstudy.stats.intervals import NO_VARIANCE, SMALLEST_P, Estimation, holm, interval_at_the_edge
from readerstudy.stats.metrics import Metric
from readerstudy.stats.panels import Pair, Panel
from readerstudy.stats.results import Comparison, Estimate, Inference, OverallTest
from readerstudy.stats.settings import Settings

_TOO_FEW = "It rests on one patient in a class, so it has no interval."
_NEGATIVE = (
    "The unbiased variance estimate is negative, which happens when the true variance is small, so there is "
    "no interval or p-value. The bootstrap gives one."
)
_NO_SCATTER = "The variance estimate is zero, as no patient or reader changes it, so it has no interval."
_PERFECT = "Perfectly right or perfectly wrong, so the interval is the exact binomial one for these patients."
_ONE_READER = "One reader only: the interval is for this reader, and not for readers in general."


@dataclass(frozen=True, eq=False)
class Judge:
    """One method, ready to judge any panels on one metric."""

    method: str
    metric: Metric
    estimation: Callable[[Panel, Panel | None], Estimation]
    settings: Settings
    score_intervals: bool = False
    smallest_p: float = SMALLEST_P
    overall_test: OverallTest | None = None

    def estimate(self, panel: Panel) -> Estimate:
        found, alpha = self.estimation(panel, None), self.settings.alpha
        value = min(max(found.value, 0.0), 1.0)
        se = df = ci = None
        note = self._obstacle(found, panel)
        if note != _TOO_FEW and min(value, 1 - value) < 1e-12:
            ci = interval_at_the_edge(value, self.metric.effective_patients(panel.columns), alpha)
            note = _PERFECT
        elif not note:
            se, df = found.se, _finite(found.df)
            ci = found.score_interval(alpha) if self.score_intervals else found.interval(alpha, lowest=0.0)
            note = _ONE_READER if len(panel.readers) == 1 and not panel.algorithm else ""
        return Estimate(
            panel.name, panel.modality, panel.group, panel.algorithm, panel.readers, value, se, df, ci, note
        )

    def compare(self, a: Panel, b: Panel, primary: bool = False) -> Comparison:
        found, settings = self.estimation(a, b), self.settings
        if note := self._obstacle(found, a, b):
            return Comparison(a.name, b.name, found.value, None, None, None, None, note, primary)
        p = found.p_value(settings.alternative, settings.margin) if primary else found.p_value()
        p = max(p, self.smallest_p)
        level = settings.alpha if settings.alternative == "two-sided" else settings.alpha / 2
        note = _ONE_READER if any(len(side.readers) == 1 and not side.algorithm for side in (a, b)) else ""
        ci = found.interval(settings.alpha, lowest=-1.0)
        tested = Comparison(a.name, b.name, found.value, found.se, _finite(found.df), ci, p, note, primary)
        return replace(tested, significant=primary and p < level)

    def infer(
        self, metric_name: str, panels: Sequence[Panel], pairs: Sequence[Pair], primary: bool
    ) -> Inference:
        """With `primary`, the first pair gets the protocol's test. Readers without a value are left out."""
        usable = ~np.isnan(self.metric.values)
        present = {panel.name: kept for panel in panels if (kept := panel.among(usable)).readers}
        comparisons = [
            self.compare(present[a], present[b], primary and not index)
            for index, (a, b) in enumerate(pairs)
            if a in present and b in present
        ]
        secondary = [i for i, c in enumerate(comparisons) if not c.primary and c.p is not None]
        for index, p_holm in zip(secondary, holm([comparisons[i].p or 1.0 for i in secondary]), strict=True):
            comparisons[index] = replace(
                comparisons[index], p_holm=p_holm, significant=p_holm < self.settings.alpha
            )
        estimates = tuple(map(self.estimate, present.values()))
        return Inference(metric_name, self.method, estimates, tuple(comparisons), self.overall_test)

    def _obstacle(self, found: Estimation, *panels: Panel) -> str:
        if min(self.metric.effective_patients(panel.columns) for panel in panels) < 2:
            return _TOO_FEW
        if found.variance < -1e-15:
            return _NEGATIVE
        return _NO_SCATTER if found.variance < NO_VARIANCE else ""


def _finite(df: float) -> float | None:
    return None if df == inf else float(df)
