"""Pixel-wise detection on T2, ADC and DWI (Ulrich et al., ISMRM 2022)."""

from collections.abc import Mapping, Sequence

from cnn_service.contract import Lesion, Progress, Recipe, Weights
from cnn_service.learners import BPRF, DEEP_NETWORK, FOREST, XGBOOST
from cnn_service.report import Report
from cnn_service.system import NO_PATCHES, SINGLE_SLICE, Judged, System
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role
from readerstudy.stats.arrays import FloatArray

LEARNERS = {"bprf": BPRF, "forest": FOREST, "xgboost": XGBOOST, "network": DEEP_NETWORK}
# A local maximum further than this from every known lesion is a false positive.
LESION_REACH_MM = 6.0


def own_learner(recipe: Recipe) -> str:
    return LEARNERS.get(recipe.preset, BPRF)


class Pixelwise(System):
    """All four learners are trained. The preset says whose map is the model's."""

    title = "Pixel-wise detection"
    preset_notes: Mapping[str, str] = {
        "bprf": "boosted parallel random forest",
        "forest": "instance-weighted random forest",
        "xgboost": "XGBoost",
        "network": "neural network",
    }
    roles = (Role.T2_AXIAL, Role.ADC, Role.DWI)

    def __init__(self, name: str) -> None:
        slices = Preprocessing(24.0, 3.0, dict.fromkeys(self.roles, (1, 48, 48)), (1.0, 99.0))
        taken = dict.fromkeys(LEARNERS, NO_PATCHES) | {SINGLE_SLICE: slices}
        settings = {"pixels_a_class": 4000, "trees": 100}
        self.presets = {preset: Recipe(name, preset, own, settings) for preset, own in taken.items()}

    def inputs(self, recipe: Recipe) -> Sequence[str]:
        return [role.label for role in self.roles]

    def learn(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
    ) -> Weights:
        from cnn_service.pixelwise import learning

        return learning.learn(recipe, lesions, labels, seed, progress)

    def columns(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> dict[str, FloatArray]:
        from cnn_service.pixelwise import scoring

        return scoring.columns(recipe, weights, lesions)

    def report(self, judged: Judged, progress: Progress) -> Report:
        from cnn_service.pixelwise import reporting

        return reporting.report(judged, progress)
