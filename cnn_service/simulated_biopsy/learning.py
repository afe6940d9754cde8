"""Within one training fold: histogram reference, ICC filter, undersampling, LARS and classifiers."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from imblearn.under_sampling import RandomUnderSampler
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from cnn_service.contract import Lesion, Progress, Recipe, Weights
from cnn_service.folds import patients_of
from cnn_service.learners import LOGISTIC
from cnn_service.learners.fitting import fit
from cnn_service.learners.frozen import nested
from cnn_service.places import by_scan
from cnn_service.simulated_biopsy import CLASSIFIERS, FEWEST_REPEATED, LEAST_ICC
from cnn_service.simulated_biopsy.scoring import categories_of, features_of
from cnn_service.system import places_of
from readerstudy.radiomics.features import SHAPE_NAMES
from readerstudy.radiomics.preparation import correct_bias, intensity_landmarks
from readerstudy.stats.agreement import intraclass_correlations
from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray

_LARS_FOLDS = 10


def learn(
    recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
) -> Weights:
    places = places_of(lesions)
    scans, landmarks = by_scan(places), []
    for done, scan in enumerate(scans):
        progress(0.3 * done / len(scans))
        landmarks.append(intensity_landmarks(correct_bias(*scan.t2_and_bias())))
    reference = np.mean(landmarks, axis=0)

    repeated = [row for row, place in enumerate(places) if place.repeats]
    times = min((len(places[row].repeats) for row in repeated), default=0)
    again = [replace(places[r], points_lps_mm=places[r].repeats[t]) for t in range(times) for r in repeated]
    found = features_of([*places, *again], reference, lambda share: progress(0.3 + 0.6 * share))
    features, stable = found[: len(places)], np.ones(found.shape[1], bool)
    if len(repeated) >= FEWEST_REPEATED:
        tracings = np.concatenate([features[repeated], found[len(places) :]])
        stable = reproducible(tracings.reshape(times + 1, len(repeated), -1))

    truth = np.array(labels, bool)
    sampler = RandomUnderSampler(random_state=seed)
    sampler.fit_resample(features, truth.astype(int))
    kept = np.sort(sampler.sample_indices_)
    features, truth, categories = features[kept], truth[kept], categories_of(lesions)[kept]
    most, trees = recipe.settings["most_features"], recipe.settings["trees"]
    order, count = lars_selection(features * stable, truth, patients_of(lesions)[kept], most, seed)

    weights = nested("shape", fit(LOGISTIC, features[:, : len(SHAPE_NAMES)], truth, seed, trees))
    # With no stable feature there is still the model of PI-RADS alone.
    for size in range(min(len(order), 1), len(order) + 1):
        inputs = np.column_stack([categories, features[:, order[:size]]])
        for classifier in CLASSIFIERS.values():
            weights |= nested(f"{classifier}/{size}", fit(classifier, inputs, truth, seed, trees))
    counts = {"count": count, "repeated": len(repeated), "stable": stable.sum()}
    return weights | {"reference": reference, "order": order} | {k: np.array([v]) for k, v in counts.items()}


def reproducible(tracings: FloatArray) -> BoolArray:
    """The features whose ICC of absolute agreement is over 0.75. tracings: (tracings, tracks, features)."""
    return np.array(
        [
            any(
                icc.name == "ICC(A,1)" and icc.estimate > LEAST_ICC
                for icc in intraclass_correlations(values, None)
            )
            for values in np.moveaxis(tracings, 2, 0)
        ]
    )


def lars_selection(
    features: FloatArray, truth: BoolArray, patient: IntArray, most: int, seed: int
) -> tuple[IntArray, int]:
    """The first features in the order in which they enter, and how many give the least error out of fold."""
    errors = np.zeros(most)
    folds = GroupKFold(min(_LARS_FOLDS, len(set(patient))), shuffle=True, random_state=seed)
    for seen, held in folds.split(features, groups=patient):
        scaler = StandardScaler().fit(features[seen])
        _, slopes = _path(scaler.transform(features[seen]), truth[seen], most)
        predicted = scaler.transform(features[held]) @ slopes + truth[seen].mean()
        errors += ((predicted - truth[held, None]) ** 2).sum(axis=0)
    return _path(StandardScaler().fit_transform(features), truth, most)[0], int(errors.argmin()) + 1


def _path(standardised: FloatArray, truth: BoolArray, steps: int) -> tuple[IntArray, FloatArray]:
    """The order of entry, and the slopes after each step: (features, steps)."""
    # Many of the features are copies of each other but for a factor, which LARS drops with a warning.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, order, slopes = lars_path(standardised, truth - truth.mean(), method="lar", max_iter=steps)
    return np.array(order, np.intp), slopes[:, np.arange(1, steps + 1).clip(max=slopes.shape[1] - 1)]
