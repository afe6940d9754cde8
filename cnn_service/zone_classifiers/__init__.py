"""Zone-specific classifiers for Gleason pattern 4 (Antonelli et al., European Radiology 2019)."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cnn_service.contract import Lesion, Progress, Recipe, Weights
from cnn_service.report import Report
from cnn_service.system import COMMON_SHARE, NO_PATCHES, SINGLE_SLICE, Judged, System
from readerstudy.errors import InputError
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role
from readerstudy.stats.arrays import BoolArray, FloatArray
from readerstudy.tables import measures

HEADS = ("PZ", "TZ/AS")
SPECIFICITY, PAST_CORNER = "training specificity", "past the corner"
_OF_THE_EXAM = {measures.GLAND, measures.DENSITY}
_ROLE_OF = {
    measures.ADC: Role.ADC,
    measures.T2: Role.T2_AXIAL,
    measures.EARLY: Role.DCE,
    measures.MAXIMUM: Role.DCE,
}
# Single slices have no outlines, so the mean of a 6 mm square stands in for the lesion's.
_SQUARES = Preprocessing(
    6.0, 3.0, dict.fromkeys([Role.T2_AXIAL, Role.ADC, Role.DWI, Role.KTRANS], (1, 6, 6)), (1.0, 99.0)
)


def head_of(zone: str) -> str:
    return HEADS[zone != "PZ"]


def operating_points(
    variants: Sequence[Mapping[str, float]], radiologists: FloatArray, truth: BoolArray
) -> dict[str, FloatArray]:
    """One head's calls of 1 or 0, each by a threshold that was set inside the training fold.

    radiologists: their calls, (radiologists, lesions), NaN where none. Without any, the third point is NaN.
    """
    specificity, past_corner = (
        np.array([one[name] for one in variants]) for name in (SPECIFICITY, PAST_CORNER)
    )
    theirs = [1 - np.nanmean(calls) for calls in radiologists[:, ~truth] if not np.isnan(calls).all()]
    matched = specificity >= np.mean(theirs) - 1e-9 if theirs else np.full(len(truth), np.nan)
    points = {
        "50% specificity": specificity >= 0.5,
        "the radiologists' specificity": matched,
        "the ideal corner": past_corner >= 0,
    }
    return {name: calls.astype(float) for name, calls in points.items()}


class ZoneClassifiers(System):
    title = "Zone classifiers"
    preset_notes: Mapping[str, str] = {"10-rounds": "10 rounds", "100-rounds": "100 rounds, as published"}
    fewest_patients = 5

    def __init__(self, name: str) -> None:
        def recipe(preset: str, taken: Preprocessing, rounds: int) -> Recipe:
            names = [] if taken.shapes else list(measures.MEASURES)
            return Recipe(name, preset, taken, {"measures": names, "rounds": rounds, "trees": 50})

        recipes = [
            recipe("10-rounds", NO_PATCHES, 10),
            recipe("100-rounds", NO_PATCHES, 100),
            recipe(SINGLE_SLICE, _SQUARES, 10),
        ]
        self.presets = {one.preset: one for one in recipes}

    def head(self, zone: str) -> str:
        return head_of(zone)

    def inputs(self, recipe: Recipe) -> Sequence[str]:
        return recipe.settings["measures"]

    def restricted(self, recipe: Recipe, roles: Collection[Role]) -> Recipe:
        kept = [name for name in self.inputs(recipe) if name not in _ROLE_OF or _ROLE_OF[name] in roles]
        return _with_measures(recipe.only(roles), kept)

    def narrowed(self, recipe: Recipe, groups: Sequence[Sequence[Lesion]]) -> tuple[Recipe, list[str]]:
        """The first group is learnt from. The others are to be scored, so none of theirs may lack one."""
        kept, notes = [], []
        for name in self.inputs(recipe):
            for index, group in enumerate(groups):
                causes = Counter(one.missing.get(name, "it") for one in group if name not in one.measures)
                if causes.total() > (0 if index else (1 - COMMON_SHARE) * len(group) + 1e-9):
                    lack = f"{causes.total()} of {len(group)} lesions lack {' or '.join(sorted(causes))}"
                    notes.append(f"{name[0].upper()}{name[1:]} was not used: {lack}.")
                    break
            else:
                kept.append(name)
        # The gland's volume and the PSA alone would make a model that has never looked at a lesion.
        if set(kept) <= _OF_THE_EXAM:
            bare = [one for group in groups for one in group if set(one.measures) <= _OF_THE_EXAM]
            self.require_input(_with_measures(recipe, [measures.TUMOUR]), bare)
            raise InputError(f"The model has no measure of the lesions to learn from. {' '.join(notes)}")
        return _with_measures(recipe, kept), notes

    def learn(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
    ) -> Weights:
        from cnn_service.zone_classifiers import learning

        return learning.learn(recipe, lesions, labels, seed, progress)

    def columns(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> dict[str, FloatArray]:
        from cnn_service.zone_classifiers import scoring

        return scoring.columns(recipe, weights, lesions)

    def report(self, judged: Judged, progress: Progress) -> Report:
        from cnn_service.zone_classifiers import reporting

        return reporting.report(judged, progress)

    def notes(self, recipe: Recipe, trained: Sequence[Weights]) -> list[str]:
        pooled = {head: sum(int(weights[f"{head}/pooled"][0]) for weights in trained) for head in HEADS}
        return [
            f"In {count} of {len(trained)} folds the {head} had too few patients for a classifier of its "
            "own, and got one that learnt from all zones."
            for head, count in pooled.items()
            if count
        ]


def _with_measures(recipe: Recipe, names: list[str]) -> Recipe:
    return replace(recipe, settings={**recipe.settings, "measures": names})
