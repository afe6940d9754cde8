"""The new head: one logistic layer on the standardised features of each sequence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from cnn_service.contract import Fit, Lesion, Progress, Recipe, Weights
from cnn_service.resnet import WEIGHTS_VARIABLE
from cnn_service.resnet.backbone import backbone
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray

# The prior variance of a lesion's log odds, however many features there are.
_PRIOR_VARIANCE = 4.0


def fit(recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], progress: Progress) -> Fit:
    features = _features(recipe, lesions, progress)
    scaler = StandardScaler().fit(features)
    layer = LogisticRegression(C=_PRIOR_VARIANCE / features.shape[1], class_weight="balanced", max_iter=1000)
    layer.fit(scaler.transform(features), labels)
    progress(1)
    slopes = layer.coef_[0] / scaler.scale_
    return Fit(
        {"mean": scaler.mean_, "slopes": slopes, "bias": layer.intercept_, "backbone": backbone().digest}
    )


def score(recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> FloatArray:
    if not np.array_equal(weights.get("backbone", ()), backbone().digest):
        raise InputError(
            "This model's head was trained on other ResNet weights than this installation has. "
            f"Set {WEIGHTS_VARIABLE} to a folder with the same ones, or leave it unset for ImageNet's."
        )
    # A missing sequence counts as an average one.
    deviations = np.nan_to_num(_features(recipe, lesions, lambda share: None) - weights["mean"])
    return expit(deviations @ weights["slopes"] + weights["bias"])


def _features(recipe: Recipe, lesions: Sequence[Lesion], progress: Progress) -> NDArray[np.float32]:
    """(lesions, features), NaN for a missing sequence."""
    patches = [lesion.patches.get(role) for lesion in lesions for role in recipe.sequences]
    features = np.full((len(patches), backbone().width), np.nan, np.float32)
    features[[patch is not None for patch in patches]] = backbone().features(
        [patch for patch in patches if patch is not None], progress
    )
    return features.reshape(len(lesions), -1)
