"""Each learner's score at a point or, for a whole exam, at its highest local maximum."""

from collections.abc import Sequence

import numpy as np

from cnn_service.contract import Lesion, Recipe, Weights
from cnn_service.learners.frozen import part, probability
from cnn_service.pixelwise import LEARNERS, own_learner
from cnn_service.pixelwise.maps import WEIGHTED_MM, Pixels, gaussian_weighted, slice_pixels
from cnn_service.places import by_scan
from cnn_service.system import SCORE, places_of
from readerstudy.stats.arrays import FloatArray


def columns(recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> dict[str, FloatArray]:
    found = _of_slices(weights, lesions) if recipe.takes_patches else _of_exams(weights, lesions)
    return found | {SCORE: found[own_learner(recipe)]}


def _of_slices(weights: Weights, lesions: Sequence[Lesion]) -> dict[str, FloatArray]:
    pixels = [slice_pixels(lesion, WEIGHTED_MM) for lesion in lesions]
    return {
        learner: np.array([gaussian_weighted(probability(part(weights, learner), x), at) for x, at in pixels])
        for learner in LEARNERS.values()
    }


def _of_exams(weights: Weights, lesions: Sequence[Lesion]) -> dict[str, FloatArray]:
    found: dict[str, FloatArray] = {learner: np.empty(len(lesions)) for learner in LEARNERS.values()}
    places = places_of(lesions)
    for scan, rows in by_scan(places).items():
        pixels, points = Pixels(scan.aligned()), [places[row].points_lps_mm for row in rows]
        needed = np.logical_or.reduce([pixels.around(own[0]) if own else pixels.gland for own in points])
        for learner, values in pixels.probabilities([weights], found, needed).items():
            found[learner][rows] = [
                pixels.score_at(values, own[0]) if own else pixels.peaks(values)[0, 3] for own in points
            ]
    return found
