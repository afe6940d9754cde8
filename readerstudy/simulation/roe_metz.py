"""Simulated ratings whose true AUCs are known: Roe and Metz's (1997) model, with lesions in patients.

A latent score is the separation, if the lesion is diseased, plus normal effects of the reader, the case and
their interactions with each other and the modality. Readers cut it into five categories.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray
from readerstudy.stats.ratings import Case, Column, Ratings

# Case, modality x case, reader x case and error. They add up to 1.
CASE_VARIANCES = (0.3, 0.3, 0.2, 0.2)
PATIENT_SHARE = 0.5
CUT_POINTS = np.array([-0.5, 0.35, 1.15, 2.0])
ALGORITHM = "algorithm"


@dataclass(frozen=True)
class RoeMetz:
    cases: int
    """Half are diseased."""
    reader_variance: float
    """Of the reader, and again of modality x reader, in each class."""
    clustered: bool = False
    """Patients then have 1, 2 and 3 lesions in turn. Those of one class share half of each case effect."""

    def true_auc(self, separation: float) -> float:
        """Of the five-point scores, over all readers and cases."""
        edges = np.array([-np.inf, *CUT_POINTS, np.inf])
        healthy, diseased = (
            special.ndtr((edges - mean) / np.sqrt(1 + 2 * self.reader_variance)) for mean in (0, separation)
        )
        return float(np.diff(diseased) @ (healthy[:-1] + healthy[1:]) / 2)

    def study(
        self,
        random: np.random.Generator,
        separations: Mapping[str, ArrayLike],
        algorithms: Mapping[str, float],
    ) -> Ratings:
        """`separations`: each reader's in each modality. `algorithms`: each one's true AUC, by modality."""
        truth = np.arange(self.cases) >= self.cases // 2
        patient = self._patients(random, truth)
        means = np.array(list(separations.values()), float)
        modalities, readers = means.shape

        def of_cases(variance: float, *shape: int) -> FloatArray:
            shared = random.normal(size=(*shape, 2 * self.cases))[..., 2 * patient + truth]
            own = random.normal(size=(*shape, self.cases))
            return np.sqrt(variance * PATIENT_SHARE) * shared + np.sqrt(variance * (1 - PATIENT_SHARE)) * own

        def of_readers(*shape: int) -> FloatArray:
            return random.normal(0, np.sqrt(self.reader_variance), (*shape, 2))[..., truth.astype(int)]

        case, modality_case, reader_case, error = CASE_VARIANCES
        common = of_cases(case)
        latent = means[..., None] * truth + of_readers(readers) + of_readers(modalities, readers) + common
        latent += of_cases(modality_case, modalities, 1) + of_cases(reader_case, readers)
        latent += of_cases(error, modalities, readers)
        shifts = np.sqrt(2) * special.ndtri(np.array(list(algorithms.values()), float))
        outputs = shifts[:, None] * truth + common + of_cases(1 - case, len(algorithms))
        return Ratings(
            (
                *(Column(f"R{r + 1}", modality) for modality in separations for r in range(readers)),
                *(Column(ALGORITHM, modality, algorithm=True) for modality in algorithms),
            ),
            tuple(Case(str(i + 1), bool(truth[i]), f"P{patient[i] + 1}") for i in range(self.cases)),
            np.vstack([1.0 + np.searchsorted(CUT_POINTS, latent).reshape(-1, self.cases), outputs]),
            simulated=True,
        )

    def _patients(self, random: np.random.Generator, truth: BoolArray) -> IntArray:
        if not self.clustered:
            return np.arange(self.cases)
        # A loose sort by truth: a patient's lesions tend to be alike, and some patients have both classes.
        place = np.argsort(np.argsort(truth + random.normal(0, 0.5, self.cases)))
        return np.repeat(np.arange(self.cases), np.arange(self.cases) % 3 + 1)[place]
