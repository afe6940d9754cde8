"""A lesion's measures, and its score from its zone's classifier."""

from collections.abc import Sequence

import numpy as np

from cnn_service.contract import Lesion, Recipe, Weights
from cnn_service.learners.frozen import part, probability
from cnn_service.system import SCORE
from cnn_service.zone_classifiers import HEADS, PAST_CORNER, SPECIFICITY, head_of
from readerstudy.stats.arrays import FloatArray


def feature_names(recipe: Recipe) -> list[str]:
    return [*recipe.settings["measures"], *(f"mean {role.label}" for role in recipe.sequences)]


def features_of(recipe: Recipe, lesions: Sequence[Lesion]) -> FloatArray:
    """(lesions, features), NaN for a slice that is missing."""
    return np.array(
        [
            [lesion.measures[name] for name in recipe.settings["measures"]]
            + [lesion.patches[role].mean() if role in lesion.patches else np.nan for role in recipe.sequences]
            for lesion in lesions
        ],
        dtype=float,
    )


def columns(recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> dict[str, FloatArray]:
    features, heads = features_of(recipe, lesions), np.array([head_of(one.zone) for one in lesions])
    found: dict[str, FloatArray] = {
        name: np.empty(len(lesions)) for name in (SCORE, SPECIFICITY, PAST_CORNER)
    }
    for head in HEADS:
        own, rows = part(weights, head), heads == head
        filled = np.where(np.isnan(features[rows]), own["typical"], features[rows])
        found[SCORE][rows] = scores = probability(part(own, "classifier"), filled[:, own["selected"]])
        found[SPECIFICITY][rows] = np.searchsorted(own["percentiles"], scores) / len(own["percentiles"])
        found[PAST_CORNER][rows] = scores - own["corner"]
    return found
