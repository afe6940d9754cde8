"""The zonal-routed CNN of Sobecki et al., PeerJ 2021. Its torch modules load only when it runs."""

from collections.abc import Mapping, Sequence

from cnn_service.contract import Fit, Lesion, Progress, Recipe, Weights
from cnn_service.zonal_cnn.presets import PRESETS
from readerstudy.imaging.geometry import FloatArray
from readerstudy.imaging.roles import Role


class ZonalCnn:
    presets: Mapping[str, Recipe] = PRESETS
    required_sequences: Sequence[Sequence[Role]] = ((Role.T2_AXIAL,), (Role.ADC, Role.DWI))

    def head(self, zone: str) -> str:
        return "PZ" if zone == "PZ" else "TZ/AS"

    def fit(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
    ) -> Fit:
        from cnn_service.zonal_cnn import learning

        return learning.fit(recipe, lesions, labels, seed, progress)

    def score(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> FloatArray:
        from cnn_service.zonal_cnn import learning

        return learning.score(recipe, weights, lesions)
