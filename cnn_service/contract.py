"""What goes into any model, what comes out, and what a model family must provide."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray
from readerstudy.imaging.patches import Patches, Preprocessing
from readerstudy.imaging.roles import Role

ZONES = ("PZ", "TZ", "AS", "SV", "CZ")

Weights = dict[str, NDArray[Any]]
Progress = Callable[[float], None]
"""Takes the share done, 0 to 1. It may raise, to cancel."""


@dataclass(frozen=True, eq=False)
class Lesion:
    lesion_id: str
    """Names the lesion in scores and messages. It is not stored in a bundle."""
    patient_key: str
    """A pseudonym: it is stored in the bundle."""
    fingerprints: Sequence[str]
    """Of the pixels of the patient's exams. Patients who share one are one patient."""
    zone: str
    patches: Patches

    def __post_init__(self) -> None:
        if self.zone not in ZONES:
            raise InputError(f"Lesion {self.lesion_id}: zone {self.zone!r} is none of {', '.join(ZONES)}.")
        if not self.patient_key:
            raise InputError(f"Lesion {self.lesion_id} has no patient. Folds are made by patient: name one.")
        if isinstance(self.fingerprints, str) or not all(self.fingerprints):
            raise TypeError("fingerprints must be a collection of non-empty strings")


@dataclass(frozen=True)
class Score:
    lesion_id: str
    value: float
    """0 to 1, higher for a significant lesion. It ranks lesions and is not a calibrated risk."""
    head: str
    fold: int | None
    """The fold, from 1, that left this patient out. None for a new patient: the mean of all folds."""


@dataclass(frozen=True)
class Recipe:
    """All that decides a model, apart from its data and seed."""

    family: str
    preset: str
    preprocessing: Preprocessing
    settings: Mapping[str, Any]
    """The family's own, as JSON values."""


@dataclass(frozen=True, eq=False)
class Fit:
    weights: Weights
    losses: Sequence[float]
    """The training loss at each step."""


class Family(Protocol):
    """A kind of model. It sees one training split at a time, and knows nothing of folds or bundles."""

    presets: Mapping[str, Recipe]
    required_sequences: Sequence[Sequence[Role]]
    """Training needs at least one sequence of each group."""

    def head(self, zone: str) -> str: ...

    def fit(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
    ) -> Fit: ...

    def score(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> FloatArray: ...
