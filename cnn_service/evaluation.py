"""Asks the statistics engine how good a model's scores are. No figure is computed here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cnn_service.contract import ZONES, Lesion
from cnn_service.folds import patients_of
from readerstudy.stats import Settings
from readerstudy.stats.analysis import PATIENTS_TO_SHOW
from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray
from readerstudy.stats.inference import Judge
from readerstudy.stats.methods import judges
from readerstudy.stats.metrics import Auc, Proportion
from readerstudy.stats.panels import Panel, find_panels
from readerstudy.stats.ratings import Column
from readerstudy.stats.wording import PATIENTS_TO_TEST, format_interval, format_p

ALL = "All"
POSITIVE_FROM = 0.5
_SETTINGS = Settings()


@dataclass(frozen=True)
class Figure:
    value: float
    ci: tuple[float, float] | None
    p: float | None = None
    """Of a difference."""

    @property
    def interval(self) -> str:
        return format_interval(self.ci)

    @property
    def p_value(self) -> str:
        return format_p(self.p)

    def __str__(self) -> str:
        return f"{self.value:.3f}" + (f" ({self.interval})" if self.ci else "")


@dataclass(frozen=True)
class Performance:
    """The figures are None where a class has fewer than three patients."""

    zone: str
    lesions: int
    significant: int | None
    auc: Figure | None
    accuracy: Figure | None
    is_descriptive: bool
    """A class has fewer than ten patients."""


@dataclass(frozen=True)
class Difference:
    auc: Figure
    accuracy: Figure

    @property
    def measures(self) -> tuple[Figure, Figure]:
        return self.auc, self.accuracy


@dataclass(frozen=True, eq=False)
class Cases:
    """Labelled lesions. Scores come as one number a lesion, NaN for those that do not count."""

    truth: BoolArray
    patient: IntArray
    zones: Sequence[str]

    @classmethod
    def of(cls, lesions: Sequence[Lesion], labels: Sequence[bool]) -> Self:
        return cls(np.array(labels, bool), patients_of(lesions), [lesion.zone for lesion in lesions])

    def in_zone(self, zone: str, scores: FloatArray) -> FloatArray:
        return scores if zone == ALL else np.where(np.array(self.zones) == zone, scores, np.nan)

    def strata(self) -> list[str]:
        return [ALL, *(zone for zone in ZONES if zone in self.zones)]

    def by_zone(self, scores: FloatArray) -> list[Performance]:
        """For a card, which travels. A zone's count of significant lesions could give one patient's truth."""
        whole, *zones = (self.performance(scores, zone) for zone in self.strata())
        return [whole, *(replace(one, significant=None) for one in zones)]

    def performance(self, scores: FloatArray, zone: str = ALL) -> Performance:
        scores = self.in_zone(zone, scores)
        counted, fewest = ~np.isnan(scores), self._fewest_patients(scores)
        auc = accuracy = None
        if fewest >= PATIENTS_TO_SHOW:
            (panel,), both = self._judges(scores)
            auc, accuracy = (Figure(one.estimate, one.ci) for one in (j.estimate(panel) for j in both))
        significant = int(self.truth[counted].sum())
        return Performance(zone, int(counted.sum()), significant, auc, accuracy, fewest < PATIENTS_TO_TEST)

    def difference(self, a: FloatArray, b: FloatArray, zone: str = ALL) -> Difference | None:
        """a minus b, on the same lesions or on different ones. With few patients it has no p-value."""
        a, b = self.in_zone(zone, a), self.in_zone(zone, b)
        fewest = min(self._fewest_patients(a), self._fewest_patients(b))
        if fewest < PATIENTS_TO_SHOW:
            return None
        (first, second), both = self._judges(a, b)
        found = [judge.compare(first, second) for judge in both]
        return Difference(
            *(Figure(c.difference, c.ci, c.p if fewest >= PATIENTS_TO_TEST else None) for c in found)
        )

    def auc_and_accuracy(self, scores: FloatArray) -> tuple[float, float]:
        auc, accuracy = _metrics(scores[None], self.truth, self.patient)
        return float(auc.values[0]), float(accuracy.values[0])

    def _fewest_patients(self, scores: FloatArray) -> int:
        return min(len(set(self.patient[~np.isnan(scores) & side])) for side in (self.truth, ~self.truth))

    def _judges(self, *columns: FloatArray) -> tuple[Sequence[Panel], list[Judge]]:
        counted = ~np.isnan(columns).all(axis=0)
        truth, patient = self.truth[counted], np.unique(self.patient[counted], return_inverse=True)[1]
        panels = find_panels([Column(str(number), "raw", algorithm=True) for number in range(len(columns))])
        metrics = _metrics(np.array(columns)[:, counted], truth, patient)
        return panels, judges(metrics, truth, patient, panels, _SETTINGS)


def _metrics(scores: FloatArray, truth: BoolArray, patient: IntArray) -> tuple[Auc, Proportion]:
    is_right = (scores >= POSITIVE_FROM) == truth
    return Auc(scores, truth, patient), Proportion(is_right, ~np.isnan(scores), patient)
