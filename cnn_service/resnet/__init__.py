"""A frozen ImageNet ResNet-50 under a new head (Provenzano et al., Applied Sciences 2023)."""

from collections.abc import Mapping, Sequence

from cnn_service.contract import ONE_HEAD, Fit, Lesion, Recipe, Watch, Weights
from readerstudy.imaging.geometry import FloatArray
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role

WEIGHTS_VARIABLE = "READERSTUDY_RESNET_WEIGHTS"
_SLICE = Preprocessing(48.0, 3.0, dict.fromkeys([Role.T2_AXIAL, Role.ADC], (1, 128, 128)), (1.0, 99.0))


class ResNet:
    title = "ResNet-50"
    slice_preset = "frozen"
    preset_notes: Mapping[str, str] = {slice_preset: "frozen, on T2 and ADC"}

    def __init__(self, name: str) -> None:
        self.presets: Mapping[str, Recipe] = {self.slice_preset: Recipe(name, self.slice_preset, _SLICE, {})}

    def head(self, zone: str) -> str:
        return ONE_HEAD

    def fit(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, watch: Watch
    ) -> Fit:
        from cnn_service.resnet import head

        return head.fit(recipe, lesions, labels, watch.progress)

    def score(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> FloatArray:
        from cnn_service.resnet import head

        return head.score(recipe, weights, lesions)
