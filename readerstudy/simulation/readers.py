"""Simulated radiologists: they see a lesion's conspicuity through noise, and score what they see."""

from dataclasses import dataclass

import numpy as np

from readerstudy.simulation.cohort import Conspicuity

# Perceived conspicuity, in units of its own spread, at which scores 2, 3, 4 and 5 begin.
_THRESHOLDS = (-1.8, -0.7, 0.0, 0.85)
_CONSPICUITY_SPREAD = 1.33
_SHARED_ERROR, _OWN_ERROR = 0.85, 0.53


@dataclass(frozen=True)
class Skill:
    noise: float
    """The error of perception, in units of conspicuity."""
    leaning: float = 0.0
    """Above 0 the reader scores high, below 0 low."""

    def varied(self, rng: np.random.Generator) -> "Skill":
        """One reader of about this skill, with habits of their own."""
        return Skill(self.noise * rng.lognormal(0, 0.12), self.leaning + rng.normal(0, 0.18))


# Set so that the PI-RADS category has an expected AUC of about 0.80 and 0.71.
EXPERIENCED = Skill(noise=0.9)
INEXPERIENCED = Skill(noise=1.8)


@dataclass(frozen=True)
class SequenceScores:
    t2: int
    dwi: int
    dce: bool


def read_lesion(conspicuity: Conspicuity, skill: Skill, rng: np.random.Generator) -> SequenceScores:
    # A reader's impression of one sequence colours the others, so most of the error is shared.
    error = skill.noise * rng.normal(rng.normal(0, _SHARED_ERROR), _OWN_ERROR, 3)
    seen = np.array([conspicuity.t2, conspicuity.dwi, conspicuity.dce]) + error
    t2, dwi, dce = seen / np.hypot(_CONSPICUITY_SPREAD, skill.noise) + skill.leaning
    t2_score, dwi_score = 1 + np.searchsorted(_THRESHOLDS, [t2, dwi])
    return SequenceScores(int(t2_score), int(dwi_score), bool(dce > 0))
