"""What the radiomics systems add to the contract: inputs other than patches, further scores and a report."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from cnn_service.contract import ONE_HEAD, Fit, Lesion, Progress, Recipe, Score, Watch, Weights
from cnn_service.folds import patients_of
from cnn_service.places import Place
from cnn_service.report import Report
from readerstudy.errors import InputError
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.labels import listed

SCORE = "score"
SINGLE_SLICE = "single-slice"
NO_PATCHES = Preprocessing(1.0, 1.0, {}, (0.0, 100.0))
# An input that this share of the lesions has is worth more than the few that lack it.
COMMON_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Judged:
    """Labelled lesions, each with a score from weights that never saw its patient."""

    recipe: Recipe
    lesions: Sequence[Lesion]
    labels: Sequence[bool]
    scores: Sequence[Score]
    weights: Sequence[Sequence[Weights]]
    """For each lesion, those that may score it."""
    seed: int
    trained: Sequence[Weights] = ()
    """Each fold's, where these lesions are the training data. Empty in a validation."""

    def column(self, name: str = SCORE) -> FloatArray:
        return np.array([one.value if name == SCORE else one.variants[name] for one in self.scores])


class System(ABC):
    """A `Family`. With a recipe that takes patches, its lesions are checked as any other family's are."""

    title: str
    presets: Mapping[str, Recipe]
    preset_notes: Mapping[str, str]
    slice_preset = SINGLE_SLICE
    fewest_patients = 2
    """Of each class."""
    roles: Collection[Role] = ()
    """The sequences that it cannot do without."""

    def head(self, zone: str) -> str:
        return ONE_HEAD

    @abstractmethod
    def inputs(self, recipe: Recipe) -> Sequence[str]: ...

    @abstractmethod
    def learn(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
    ) -> Weights: ...

    @abstractmethod
    def columns(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> dict[str, FloatArray]:
        """Under SCORE the model's own, and under other names its variants'."""

    @abstractmethod
    def report(self, judged: Judged, progress: Progress) -> Report: ...

    def notes(self, recipe: Recipe, trained: Sequence[Weights]) -> list[str]:
        """For the card."""
        return []

    def fit(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, watch: Watch
    ) -> Fit:
        weights = watch.saved or self.learn(recipe, lesions, labels, seed, watch.progress)
        watch.keep(weights)
        return Fit(weights)

    def score(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> NDArray[np.float64]:
        return self.columns(recipe, weights, lesions)[SCORE].astype(np.float64)

    def is_own(self, recipe: Recipe) -> bool:
        preset = self.presets.get(recipe.preset)
        return (
            preset is not None
            and preset.settings.keys() == recipe.settings.keys()
            and preset.takes_patches == recipe.takes_patches
        )

    def restricted(self, recipe: Recipe, roles: Collection[Role]) -> Recipe:
        if absent := [role.label for role in self.roles if role not in roles]:
            raise InputError(f"{self.title} needs {' and '.join(absent)}. Choose all sequences.")
        return recipe.only(roles)

    def narrowed(self, recipe: Recipe, groups: Sequence[Sequence[Lesion]]) -> tuple[Recipe, list[str]]:
        for group in groups:
            if all(self.lacking(recipe, lesion) for lesion in group):
                self.require_input(recipe, group)
        return recipe, []

    def lacking(self, recipe: Recipe, lesion: Lesion) -> list[str]:
        """What it would take to score the lesion."""
        given = {*lesion.measures, *(role.label for role in self.roles if lesion.place)}
        absent = [name for name in self.inputs(recipe) if name in lesion.missing or name not in given]
        return list(dict.fromkeys(lesion.missing.get(name, name) for name in absent))

    def require_input(self, recipe: Recipe, lesions: Sequence[Lesion]) -> None:
        without = defaultdict(list)
        for lesion in lesions:
            for thing in self.lacking(recipe, lesion):
                without[thing].append(lesion.lesion_id)
        if without:
            needs = "; ".join(f"{thing} for {listed(names, 4)}" for thing, names in without.items())
            raise InputError(f"The model needs {needs}. Import or draw what is missing.")

    def require_enough(self, lesions: Sequence[Lesion], labels: Sequence[bool]) -> None:
        if (fewest := fewest_patients(lesions, labels)) < self.fewest_patients:
            raise InputError(
                f"The model needs {self.fewest_patients} patients with a significant lesion and "
                f"{self.fewest_patients} with another, and one class has {fewest}. Add patients, or the "
                "outlines and series that some lack."
            )


def fewest_patients(lesions: Sequence[Lesion], labels: Sequence[bool]) -> int:
    """In the smaller class."""
    patient = patients_of(lesions).tolist() if lesions else []
    return min(len(set(compress(patient, side))) for side in (labels, [not label for label in labels]))


def places_of(lesions: Sequence[Lesion]) -> list[Place]:
    places = [lesion.place for lesion in lesions if lesion.place]
    assert len(places) == len(lesions)
    return places
