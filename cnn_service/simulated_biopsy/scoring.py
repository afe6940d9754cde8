"""A track's features, and its probability from each classifier and control."""

from collections.abc import Sequence

import numpy as np

from cnn_service.contract import Lesion, Progress, Recipe, Weights
from cnn_service.learners.frozen import part, probability
from cnn_service.places import Place, by_scan
from cnn_service.simulated_biopsy import CATEGORY, CLASSIFIERS, PIRADS_ONLY, SHAPE_ONLY, variant
from cnn_service.system import SCORE, places_of
from readerstudy.radiomics.features import FEATURE_NAMES, SHAPE_NAMES, track_features
from readerstudy.radiomics.preparation import prepare_t2
from readerstudy.stats.arrays import FloatArray


def features_of(places: Sequence[Place], reference: FloatArray, progress: Progress) -> FloatArray:
    """(tracks, 107)."""
    features, scans = np.empty((len(places), len(FEATURE_NAMES))), by_scan(places)
    for done, (scan, rows) in enumerate(scans.items()):
        progress(done / len(scans))
        ends = [(start, end) for start, end in (places[row].points_lps_mm for row in rows)]
        features[rows] = track_features(prepare_t2(*scan.t2_and_bias(), reference.astype(np.float64)), ends)
    return features


def categories_of(lesions: Sequence[Lesion]) -> FloatArray:
    return np.array([lesion.measures[CATEGORY] for lesion in lesions], dtype=float)


def columns(recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> dict[str, FloatArray]:
    features = features_of(places_of(lesions), weights["reference"], lambda share: None)
    categories, order = categories_of(lesions), weights["order"]
    found = {
        # On a scale where 0.5 parts category 3 from 4.
        PIRADS_ONLY: (categories - 1) / 5,
        SHAPE_ONLY: probability(part(weights, "shape"), features[:, : len(SHAPE_NAMES)]),
    }
    for classifier in CLASSIFIERS.values():
        for count in range(1, recipe.settings["most_features"] + 1):
            taken = order[:count]
            own = part(weights, f"{classifier}/{len(taken)}")
            found[variant(classifier, count)] = probability(
                own, np.column_stack([categories, features[:, taken]])
            )
        found[classifier] = found[variant(classifier, int(weights["count"][0]))]
    return found | {SCORE: found[CLASSIFIERS[recipe.preset]]}
