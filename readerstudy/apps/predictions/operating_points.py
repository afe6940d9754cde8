"""A zone classifier's yes or no for a study's cases."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cnn_service.zone_classifiers import SPECIFICITY, operating_points
from readerstudy.apps.predictions.models import Score
from readerstudy.stats.arrays import BoolArray, FloatArray

CALLS_NOTE = (
    "its calls at 50% specificity, at the radiologists' specificity in that zone, and at the ideal corner "
    "use thresholds from its training folds, and none from this study's scores."
)


def model_calls(
    scores: Sequence[Score], readers_calls: FloatArray, truth: BoolArray
) -> dict[str, FloatArray]:
    """By operating point, and empty for any other model. readers_calls: (readers, cases)."""
    if SPECIFICITY not in scores[0].variants:
        return {}
    calls: dict[str, FloatArray] = defaultdict(lambda: np.empty(len(scores)))
    for head in {score.head for score in scores}:
        own = np.flatnonzero([score.head == head for score in scores])
        variants = [scores[index].variants for index in own.tolist()]
        for name, made in operating_points(variants, readers_calls[:, own], truth[own]).items():
            calls[name][own] = made
    return calls
