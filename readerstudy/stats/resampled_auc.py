"""AUCs of resampled patients without sorting again: a resample only changes how often each case counts.

Counts are (patients, resamples), in single precision, which holds their sums exactly and halves the work.
"""

import numpy as np

from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray, ratio

# Below this many distinct scores, one matrix product for all columns beats a running total for each.
FEW_LEVELS = 24


class LevelTotals:
    """For columns on a short scale. levels and weights: (columns, cases)."""

    def __init__(self, levels: IntArray, weights: FloatArray, truth: BoolArray, patient: IntArray) -> None:
        self.shape = (int(levels.max()) + 1, len(levels))
        self.classes = []
        for members in (truth, ~truth):
            membership = np.zeros((*self.shape, members.sum()), np.float32)
            np.put_along_axis(membership, levels[None, :, members], weights[None, :, members], axis=0)
            self.classes.append((membership.reshape(-1, members.sum()), patient[members]))

    def resampled(self, counts: FloatArray) -> FloatArray:
        diseased, healthy = (
            (membership @ counts.take(patients, axis=0)).reshape(*self.shape, -1).astype(float)
            for membership, patients in self.classes
        )
        wins, lower = np.zeros((2, *healthy.shape[1:]))
        for diseased_here, healthy_here in zip(diseased, healthy, strict=True):
            wins += diseased_here * (lower + healthy_here / 2)
            lower += healthy_here
        return ratio(wins, diseased.sum(axis=0) * lower)


class RunningTotal:
    """For one column of many distinct scores. levels and weights: (cases)."""

    def __init__(self, levels: IntArray, weights: FloatArray, truth: BoolArray, patient: IntArray) -> None:
        order = np.argsort(levels, kind="stable")
        order = order[weights[order] > 0]
        diseased, healthy = order[truth[order]], order[~truth[order]]
        self.diseased_patients, self.healthy_patients = patient[diseased], patient[healthy]
        self.weights = weights[diseased].astype(np.float32)
        self.beaten = np.searchsorted(levels[healthy], levels[diseased], "left")
        self.not_lost = np.searchsorted(levels[healthy], levels[diseased], "right")
        self.has_ties = bool((self.beaten != self.not_lost).any())

    def resampled(self, counts: FloatArray) -> FloatArray:
        running = np.zeros((len(self.healthy_patients) + 1, counts.shape[1]), np.float32)
        np.cumsum(counts.take(self.healthy_patients, axis=0), axis=0, out=running[1:])
        wins = running.take(self.beaten, axis=0)
        if self.has_ties:
            wins += running.take(self.not_lost, axis=0)
            wins /= 2
        drawn = counts.take(self.diseased_patients, axis=0)
        wins *= drawn
        return ratio((self.weights @ wins).astype(float), (self.weights @ drawn).astype(float) * running[-1])
