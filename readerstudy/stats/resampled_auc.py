"""AUCs of resampled patients without sorting again: a resample only changes how often each case counts.

Counts are (patients, resamples), in single precision, which holds their sums exactly and halves the work.
"""

import numpy as np

from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray, ratio

# Below this many distinct scores, one matrix product for all columns beats a running total for each.
FEW_LEVELS = 24
_RUN = 12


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
    """For one column of many distinct scores. levels and weights: (cases).

    numpy's cumulative sum takes one number at a time. So the ranked healthy cases are cut into short runs
    that lie side by side, and whole rows of them are added at once.
    """

    def __init__(self, levels: IntArray, weights: FloatArray, truth: BoolArray, patient: IntArray) -> None:
        order = np.argsort(levels, kind="stable")
        order = order[weights[order] > 0]
        diseased, healthy = order[truth[order]], order[~truth[order]]
        self.diseased_patients, self.weights = patient[diseased], weights[diseased].astype(np.float32)

        # Place n will hold the total of the n lowest healthy cases.
        runs, ranks = len(healthy) // _RUN + 1, np.arange(len(healthy) + 1)
        place = ranks % _RUN * runs + ranks // _RUN
        self.healthy_patients = np.zeros((_RUN, runs), np.intp)
        self.healthy_patients.flat[place[1:]] = patient[healthy]
        self.beaten = place[np.searchsorted(levels[healthy], levels[diseased], "left")]
        self.not_lost = place[np.searchsorted(levels[healthy], levels[diseased], "right")]
        self.everyone = place[-1]
        self.has_ties = bool((self.beaten != self.not_lost).any())

    def resampled(self, counts: FloatArray) -> FloatArray:
        runs = counts.take(self.healthy_patients, axis=0)
        runs[0, 0] = 0
        for step in range(1, _RUN):
            runs[step] += runs[step - 1]
        runs[:, 1:] += runs[-1, :-1].cumsum(axis=0)
        totals = runs.reshape(-1, counts.shape[1])
        wins = totals.take(self.beaten, axis=0)
        if self.has_ties:
            wins += totals.take(self.not_lost, axis=0)
            wins /= 2
        drawn = counts.take(self.diseased_patients, axis=0)
        wins *= drawn
        pairs = (self.weights @ drawn).astype(float) * totals[self.everyone]
        return ratio((self.weights @ wins).astype(float), pairs)
