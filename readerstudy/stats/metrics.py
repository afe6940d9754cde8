"""Figures of merit. Each can say what it would be without a patient, or with patients resampled."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray, ratio, sum_by
from readerstudy.stats.resampled_auc import FEW_LEVELS, LevelTotals, RunningTotal


class Metric(Protocol):
    values: FloatArray
    """(columns), NaN where a column has nothing to be judged on."""

    def left_out(self) -> FloatArray:
        """(columns, patients): the value without each patient."""

    def resampled(self, counts: FloatArray) -> FloatArray:
        """(columns, resamples), from the times that each patient was drawn: (patients, resamples)."""

    def effective_patients(self, columns: Sequence[int]) -> int:
        """How many patients these columns' values rest on: for an AUC, those of the smaller class."""


def score_levels(scores: FloatArray) -> IntArray:
    """Each score's place among its row's distinct scores, from 0. What was not read gets any place."""
    scores = np.where(np.isnan(scores), -np.inf, scores)
    order = np.argsort(scores, axis=1) + np.arange(len(scores))[:, None] * scores.shape[1]
    ascending = scores.ravel()[order]
    steps = np.zeros(scores.shape, np.intp)
    steps[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    levels = np.empty(scores.size, np.intp)
    levels[order] = steps.cumsum(axis=1)
    return levels.reshape(scores.shape)


def below(totals: FloatArray, axis: int = 1) -> FloatArray:
    """The weight under each level, with ties counting half."""
    return totals.cumsum(axis=axis) - totals / 2


def _at(totals: FloatArray, levels: IntArray) -> FloatArray:
    return totals.ravel()[levels + np.arange(len(totals))[:, None] * totals.shape[1]]


class Auc:
    """The empirical AUC: the share of diseased-healthy pairs that are ranked rightly. Ties count half.

    scores: (columns, cases), NaN where not read. With lesion weights it is the wAFROC figure of merit.
    """

    def __init__(
        self, scores: FloatArray, truth: BoolArray, patient: IntArray, weights: FloatArray | None = None
    ) -> None:
        self.truth, self.patient, self.patients = truth, patient, int(patient.max()) + 1
        self.levels = score_levels(scores)
        self.level_count = int(self.levels.max()) + 1
        self.weights = ~np.isnan(scores) * (1.0 if weights is None else weights)
        self.diseased_levels, self.healthy_levels = self.levels[:, truth], self.levels[:, ~truth]
        self.diseased_weights, self.healthy_weights = self.weights[:, truth], self.weights[:, ~truth]
        self.diseased_by_level = sum_by(self.diseased_levels, self.diseased_weights, self.level_count)
        self.healthy_by_level = sum_by(self.healthy_levels, self.healthy_weights, self.level_count)
        self.diseased, self.healthy = self.diseased_weights.sum(axis=1), self.healthy_weights.sum(axis=1)

        # A case's wins are the pairs that it is in and that are ranked rightly (DeLong 1988).
        above = self.diseased[:, None] - below(self.diseased_by_level)
        self.diseased_wins = self.diseased_weights * _at(below(self.healthy_by_level), self.diseased_levels)
        self.healthy_wins = self.healthy_weights * _at(above, self.healthy_levels)
        self.wins = self.diseased_wins.sum(axis=1)
        self.values = ratio(self.wins, self.diseased * self.healthy)

    def by_patient(self, of_diseased: FloatArray, of_healthy: FloatArray) -> tuple[FloatArray, FloatArray]:
        return (
            sum_by(self.patient[self.truth], of_diseased, self.patients),
            sum_by(self.patient[~self.truth], of_healthy, self.patients),
        )

    @cached_property
    def patient_weights(self) -> tuple[FloatArray, FloatArray]:
        return self.by_patient(self.diseased_weights, self.healthy_weights)

    def effective_patients(self, columns: Sequence[int]) -> int:
        return min(int(weights[list(columns)].any(axis=0).sum()) for weights in self.patient_weights)

    def left_out(self) -> FloatArray:
        diseased, healthy = self.patient_weights
        lost = sum(self.by_patient(self.diseased_wins, self.healthy_wins)) - self._wins_within_patient()
        pairs = (self.diseased[:, None] - diseased) * (self.healthy[:, None] - healthy)
        return ratio(self.wins[:, None] - lost, pairs)

    def _wins_within_patient(self) -> FloatArray | float:
        """Pairs inside one patient, which both of that patient's classes count."""
        mixed = np.isin(self.patient, np.intersect1d(self.patient[self.truth], self.patient[~self.truth]))
        if not mixed.any():
            return 0.0
        # Rank by patient first: a case then beats its own patient's lower scores, and all earlier patients.
        patient = self.patient[mixed]
        keys = (patient * self.level_count + self.levels[:, mixed]).astype(float)
        levels, weights, truth = score_levels(keys), self.weights[:, mixed], self.truth[mixed]
        beaten = _at(below(sum_by(levels, weights * ~truth, len(patient))), levels)
        healthy = sum_by(patient, weights * ~truth, self.patients)
        earlier = (healthy.cumsum(axis=1) - healthy)[:, patient]
        return sum_by(patient, weights * truth * (beaten - earlier), self.patients)

    def resampled(self, counts: FloatArray) -> FloatArray:
        values = np.empty((len(self.values), counts.shape[1]))
        for columns, resampler in self._resamplers:
            values[columns] = resampler.resampled(counts)
        return values

    @cached_property
    def _resamplers(self) -> list[tuple[IntArray | int, LevelTotals | RunningTotal]]:
        few = self.levels.max(axis=1) < FEW_LEVELS
        cases = (self.truth, self.patient)
        resamplers: list[tuple[IntArray | int, LevelTotals | RunningTotal]] = [
            (column, RunningTotal(self.levels[column], self.weights[column], *cases))
            for column in np.flatnonzero(~few).tolist()
        ]
        if few.any():
            resamplers.append((np.flatnonzero(few), LevelTotals(self.levels[few], self.weights[few], *cases)))
        return resamplers


class Proportion:
    """The share of the counted cases that are successes, such as sensitivity. Both: (columns, cases)."""

    def __init__(self, successes: BoolArray, counted: BoolArray, patient: IntArray) -> None:
        patients = int(patient.max()) + 1
        self.successes = sum_by(patient, (successes & counted).astype(float), patients).astype(np.float32)
        self.counted = sum_by(patient, counted.astype(float), patients).astype(np.float32)
        self.total_successes = self.successes.sum(axis=1, dtype=float)
        self.total_counted = self.counted.sum(axis=1, dtype=float)
        self.values = ratio(self.total_successes, self.total_counted)

    def effective_patients(self, columns: Sequence[int]) -> int:
        return int(self.counted[list(columns)].any(axis=0).sum())

    def left_out(self) -> FloatArray:
        """Only patients who count somewhere: sensitivity rests on a sample of diseased patients."""
        sample = self.counted.any(axis=0)
        successes = self.total_successes[:, None] - self.successes[:, sample]
        return ratio(successes, self.total_counted[:, None] - self.counted[:, sample])

    def resampled(self, counts: FloatArray) -> FloatArray:
        return ratio((self.successes @ counts).astype(float), (self.counted @ counts).astype(float))
