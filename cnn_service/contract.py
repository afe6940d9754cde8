"""What goes into any model, what comes out, and what a model family must provide."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from numpy.typing import NDArray

from cnn_service.places import Place
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray
from readerstudy.imaging.patches import Patches, Preprocessing
from readerstudy.imaging.roles import Role

ZONES = ("PZ", "TZ", "AS", "SV", "CZ")
ONE_HEAD = "All zones"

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
    """A place in an exam may have none."""
    patches: Patches = field(default_factory=dict)
    place: Place | None = None
    """For a model that reads the exam itself."""
    measures: Mapping[str, float] = field(default_factory=dict)
    missing: Mapping[str, str] = field(default_factory=dict)
    """For each input that is absent, what it would take: "a urine reference"."""
    calls: Sequence[bool | None] = ()
    """Radiologists' yes or no, which a report sets beside the model's. No model sees them."""

    @property
    def is_whole_exam(self) -> bool:
        return self.place is not None and not self.place.points_lps_mm

    def __post_init__(self) -> None:
        if self.zone not in ZONES and (self.zone or self.place is None):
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
    gaps: tuple[Role, ...] = ()
    """The model's sequences that this lesion lacks. It was scored from the rest."""
    variants: Mapping[str, float] = field(default_factory=dict)
    """What else a radiomics system says of it: its other learners' and its controls' scores."""


@dataclass(frozen=True)
class Recipe:
    """All that decides a model, apart from its data and seed."""

    family: str
    preset: str
    preprocessing: Preprocessing
    settings: Mapping[str, Any]
    """The family's own, as JSON values."""

    @property
    def sequences(self) -> tuple[Role, ...]:
        return tuple(self.preprocessing.shapes)

    @property
    def takes_patches(self) -> bool:
        return bool(self.preprocessing.shapes)

    def only(self, sequences: Collection[Role]) -> "Recipe":
        shapes = {role: shape for role, shape in self.preprocessing.shapes.items() if role in sequences}
        return replace(self, preprocessing=replace(self.preprocessing, shapes=shapes))


@dataclass(frozen=True, eq=False)
class Fit:
    weights: Weights
    losses: Sequence[float] = ()
    """The training loss at each step, where there are steps."""


class Watch(Protocol):
    """What a family reports to while it fits. Either method may raise, to cancel."""

    saved: Weights | None
    """The last snapshot of this same fit, if it was cut short before."""

    def progress(self, share: float) -> None: ...

    def stepped(self, losses: Sequence[float], steps: int, snapshot: Callable[[], Weights]) -> None:
        """losses: of the steps so far, out of `steps`. snapshot: gives all that is needed to go on."""

    def keep(self, snapshot: Weights) -> None:
        """It is `saved` if this fit is asked for again."""


class Family(Protocol):
    """A kind of model. It sees one training split at a time, and knows nothing of folds or bundles."""

    title: str
    presets: Mapping[str, Recipe]
    """The first is the default."""
    preset_notes: Mapping[str, str]
    """What a form says of each."""
    slice_preset: str
    """The one that takes single slices."""

    def head(self, zone: str) -> str: ...

    def fit(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, watch: Watch
    ) -> Fit:
        """Every lesion has all of the recipe's sequences."""

    def score(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> FloatArray:
        """A lesion may lack some of the recipe's sequences."""
