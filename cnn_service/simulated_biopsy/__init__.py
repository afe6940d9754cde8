"""Simulated biopsy: the radiomics of a needle's track on T2, with the report's PI-RADS."""

from collections.abc import Mapping, Sequence

from cnn_service.contract import Lesion, Progress, Recipe, Weights
from cnn_service.learners import FOREST, KERNEL_SVM, LOGISTIC, TITLES
from cnn_service.report import Report
from cnn_service.system import NO_PATCHES, Judged, System
from readerstudy.imaging.roles import Role
from readerstudy.stats.arrays import FloatArray

CATEGORY = "the report's PI-RADS"
CLASSIFIERS = {"logistic": LOGISTIC, "forest": FOREST, "svm": KERNEL_SVM}
PIRADS_ONLY, SHAPE_ONLY = "PI-RADS only", "Shape only"
LEAST_ICC = 0.75
FEWEST_REPEATED = 5


def variant(classifier: str, features: int) -> str:
    return f"{TITLES[classifier]}, PI-RADS + {features}"


class SimulatedBiopsy(System):
    """All three classifiers are trained. The preset says whose score is the model's."""

    title = "Simulated biopsy"
    preset_notes: Mapping[str, str] = {
        "logistic": "logistic regression",
        "forest": "random forest",
        "svm": "SVM",
    }
    slice_preset = ""
    fewest_patients = 3
    roles = (Role.T2_AXIAL,)

    def __init__(self, name: str) -> None:
        settings = {"most_features": 8, "trees": 100}
        self.presets = {preset: Recipe(name, preset, NO_PATCHES, settings) for preset in CLASSIFIERS}

    def inputs(self, recipe: Recipe) -> Sequence[str]:
        return [Role.T2_AXIAL.label, CATEGORY]

    def learn(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
    ) -> Weights:
        from cnn_service.simulated_biopsy import learning

        return learning.learn(recipe, lesions, labels, seed, progress)

    def columns(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> dict[str, FloatArray]:
        from cnn_service.simulated_biopsy import scoring

        return scoring.columns(recipe, weights, lesions)

    def report(self, judged: Judged, progress: Progress) -> Report:
        from cnn_service.simulated_biopsy import reporting

        return reporting.report(judged)

    def notes(self, recipe: Recipe, trained: Sequence[Weights]) -> list[str]:
        if not (skipped := sum(int(weights["repeated"][0]) < FEWEST_REPEATED for weights in trained)):
            return []
        folds = "" if skipped == len(trained) else f" in {skipped} of {len(trained)} folds"
        return [
            f"The ICC filter was skipped{folds}: it needs {FEWEST_REPEATED} training tracks that were traced "
            "again. Features that depend on the exact tracing may have been used."
        ]
