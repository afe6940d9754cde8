"""The zonal-routed CNN of Sobecki et al., PeerJ 2021. Its torch modules load only when it runs."""

from collections.abc import Mapping, Sequence

from cnn_service.contract import ONE_HEAD, Fit, Lesion, Recipe, Watch, Weights
from cnn_service.zonal_cnn.presets import NOTES, SINGLE_SLICE, recipes
from readerstudy.imaging.geometry import FloatArray


class ZonalCnn:
    """Unrouted, it has one head on all three experts and is otherwise the same."""

    slice_preset = SINGLE_SLICE
    preset_notes: Mapping[str, str] = NOTES

    def __init__(self, name: str, routed: bool) -> None:
        self.title = "Zonal CNN" if routed else "Unrouted CNN"
        self.presets: Mapping[str, Recipe] = recipes(name)
        self._routed = routed

    def head(self, zone: str) -> str:
        return ONE_HEAD if not self._routed else "PZ" if zone == "PZ" else "TZ/AS"

    def fit(
        self, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, watch: Watch
    ) -> Fit:
        from cnn_service.zonal_cnn import learning

        return learning.fit(recipe, self._routed, lesions, labels, seed, watch)

    def score(self, recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> FloatArray:
        from cnn_service.zonal_cnn import inference

        return inference.score(recipe, self._routed, weights, lesions)
