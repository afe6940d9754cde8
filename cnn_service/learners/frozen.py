"""Running a fitted classifier from its arrays: either a sum of trees, or layers on standardised features."""

from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from cnn_service.contract import Weights
from readerstudy.imaging.geometry import FloatArray

DEEPEST = 32
# Trees times rows, so that the working arrays stay in the processor's cache.
_WALKERS = 40_000


def nested(prefix: str, weights: Weights) -> Weights:
    return {f"{prefix}/{name}": np.ascontiguousarray(array) for name, array in weights.items()}


def part(weights: Weights, prefix: str) -> Weights:
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in weights.items() if name.startswith(start)}


def probability(weights: Weights, features: NDArray[np.floating]) -> FloatArray:
    """features: (rows, features)."""
    if "roots" in weights:
        total = _sum_of_trees(weights, np.ascontiguousarray(features, np.float32))
        return expit(total + weights["bias"]) if "bias" in weights else total.clip(0, 1)
    values = (features - weights["mean"]) / weights["scale"]
    if "frequencies" in weights:
        values = np.cos(values @ weights["frequencies"] + weights["phases"])
    for number in count():
        if f"hidden{number}" not in weights:
            break
        values = np.maximum(values @ weights[f"hidden{number}"] + weights[f"offsets{number}"], 0)
    curved = values**2 @ weights["curvatures"] if "curvatures" in weights else 0
    return expit(values @ weights["slopes"] + curved + weights["bias"])


def _sum_of_trees(weights: Weights, features: NDArray[np.float32]) -> FloatArray:
    """A leaf is its own child, so every row can take the same number of steps."""
    feature, children = (weights[name].astype(np.intp).ravel() for name in ("feature", "children"))
    threshold, roots = weights["threshold"], weights["roots"].astype(np.intp)
    total = np.empty(len(features))
    rows = max(_WALKERS // len(roots), 1)
    for start in range(0, len(features), rows):
        chunk = features[start : start + rows]
        offsets = np.arange(len(chunk)) * chunk.shape[1]
        nodes = np.repeat(roots[:, None], len(chunk), axis=1)
        for _ in range(min(int(weights["depth"][0]), DEEPEST)):
            goes_right = chunk.take(offsets + feature.take(nodes)) > threshold.take(nodes)
            nodes = children.take(2 * nodes + goes_right)
        total[start : start + rows] = weights["value"].take(nodes).sum(axis=0)
    return total
