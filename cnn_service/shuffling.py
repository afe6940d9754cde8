"""The label-shuffling test: could the same training do as well on labels that mean nothing?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from readerstudy.stats.arrays import BoolArray, IntArray


@dataclass(frozen=True)
class AgainstChance:
    observed: float
    shuffled_mean: float
    shuffled_best: float
    p: float
    """The share of runs, counting the true one, that did at least as well. It is never 0."""

    @classmethod
    def of(cls, observed: float, shuffled: Sequence[float]) -> "AgainstChance":
        as_good = sum(value >= observed for value in shuffled)
        return cls(observed, float(np.mean(shuffled)), max(shuffled), (1 + as_good) / (1 + len(shuffled)))


def shuffled_labels(
    truth: BoolArray, patient: IntArray, site: IntArray, rng: np.random.Generator
) -> BoolArray:
    """Patients of one site who have as many lesions swap their labels.

    A patient's lesions look alike and tend to share a label, and sites differ in prevalence. A shuffle of
    single lesions would undo both, and so make chance look worse than it is.
    """
    alike = defaultdict(list)
    for number in np.unique(patient):
        own = np.flatnonzero(patient == number)
        alike[site[own[0]], len(own)].append(own)
    shuffled = truth.copy()
    for patients in alike.values():
        lesions = np.array(patients)
        shuffled[lesions] = truth[rng.permuted(rng.permutation(lesions), axis=1)]
    return shuffled
