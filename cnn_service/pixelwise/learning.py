"""Within one training fold: the Nyul standard, a balanced sample of pixels, and the four learners."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from imblearn.under_sampling import RandomUnderSampler
from scipy.spatial import KDTree

from cnn_service.contract import Lesion, Progress, Recipe, Weights
from cnn_service.learners import FOREST
from cnn_service.learners.fitting import fit
from cnn_service.learners.frozen import nested
from cnn_service.pixelwise import LEARNERS, LESION_REACH_MM
from cnn_service.pixelwise.maps import Pixels, slice_pixels
from cnn_service.places import Place, by_scan
from cnn_service.system import places_of
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray
from readerstudy.radiomics.pixelwise import Image, nyul_landmarks
from readerstudy.stats.arrays import BoolArray

# What stands in for an outline around a point that has none.
BALL_MM = 4.0
_NORMAL_PIXELS_AN_EXAM = 300
_MOST_PIXELS_A_LESION = 1000


class Instance(NamedTuple):
    """A lesion, or an exam's normal tissue."""

    features: Image
    is_cancer: bool


def learn(
    recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
) -> Weights:
    weights: Weights = {}
    if recipe.takes_patches:
        pairs = zip(lesions, labels, strict=True)
        instances = [Instance(slice_pixels(lesion, BALL_MM)[0], label) for lesion, label in pairs]
    else:
        places, rng = places_of(lesions), np.random.default_rng(seed)
        scans, landmarks, instances = by_scan(places), [], []
        for done, scan in enumerate(scans):
            progress(0.1 * done / len(scans))
            landmarks.append(nyul_landmarks(scan.aligned()))
        weights["standard"] = standard = np.mean(landmarks, axis=0)
        for done, (scan, rows) in enumerate(scans.items()):
            progress(0.1 + 0.4 * done / len(scans))
            own = [(places[row], labels[row]) for row in rows]
            instances += _instances(Pixels(scan.aligned()), own, standard, rng)
    features, truth, instance_weights = balanced(instances, recipe.settings["pixels_a_class"], seed)
    for done, learner in enumerate(LEARNERS.values()):
        progress(0.5 + 0.5 * done / len(LEARNERS))
        weighted = instance_weights if learner == FOREST else None
        weights |= nested(learner, fit(learner, features, truth, seed, recipe.settings["trees"], weighted))
    return weights


def balanced(instances: Sequence[Instance], most: int, seed: int) -> tuple[Image, BoolArray, FloatArray]:
    """As many pixels of each class, and weights by which every instance of a class counts the same."""
    owner = np.repeat(np.arange(len(instances)), [len(one.features) for one in instances])
    truth = np.array([one.is_cancer for one in instances], bool)[owner]
    if not (count := int(min(most, truth.sum(), (~truth).sum()))):
        raise InputError("The training lesions of one class lie outside their gland outlines. Check those.")
    sampler = RandomUnderSampler(sampling_strategy={0: count, 1: count}, random_state=seed)
    kept = sampler.fit_resample(np.arange(len(truth))[:, None], truth.astype(int))[0][:, 0]
    owner, truth = owner[kept], truth[kept]
    weights = 1 / np.bincount(owner)[owner]
    weights *= count / np.bincount(truth, weights)[truth.astype(int)]
    return np.concatenate([one.features for one in instances])[kept], truth, weights


def extent_lps_mm(place: Place) -> FloatArray:
    return np.concatenate([np.reshape(place.points_lps_mm, (-1, 3)), place.outline_lps_mm])


def within(positions_lps_mm: FloatArray, targets_lps_mm: FloatArray, reach_mm: float) -> BoolArray:
    distances, _ = KDTree(targets_lps_mm).query(positions_lps_mm, distance_upper_bound=reach_mm + 1e-6)
    return np.isfinite(distances)


def _instances(
    pixels: Pixels, places: Sequence[tuple[Place, bool]], standard: FloatArray, rng: np.random.Generator
) -> Iterator[Instance]:
    positions = pixels.positions_lps_mm(pixels.gland)
    suspect = [extent_lps_mm(place) for place, label in places if label]
    suspect += [place.unverified_lps_mm for place, _ in places]
    is_clear = ~within(positions, np.concatenate(suspect), LESION_REACH_MM)
    groups = [(is_clear, False, _NORMAL_PIXELS_AN_EXAM)]
    for place, label in places:
        if len(place.outline_lps_mm):
            inside = within(positions, place.outline_lps_mm, pixels.grid.spacing_mm[0])
        else:
            inside = within(positions, extent_lps_mm(place), BALL_MM)
        groups.append((inside if label else inside & is_clear, label, _MOST_PIXELS_A_LESION))
    drawn = [(rng.permutation(np.flatnonzero(held))[:most], label) for held, label, most in groups]
    used = np.unique(np.concatenate([indices for indices, _ in drawn]))
    where = np.zeros_like(pixels.gland)
    where.flat[np.flatnonzero(pixels.gland)[used]] = True
    features = pixels.features(standard, where)
    return (Instance(features[np.searchsorted(used, indices)], label) for indices, label in drawn)
