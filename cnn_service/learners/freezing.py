"""From a fitted estimator to the arrays that `frozen.probability` runs. No training row is among them."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline

from cnn_service.contract import Weights


class _Tree(NamedTuple):
    left: NDArray[Any]
    """-1 at a leaf."""
    right: NDArray[Any]
    feature: NDArray[Any]
    threshold: NDArray[Any]
    """A row goes right above it."""
    value: NDArray[Any]


def freeze(fitted: Any) -> Weights:
    if isinstance(fitted, Pipeline):
        return _layers(fitted)
    if isinstance(fitted, RandomForestClassifier):
        return _joined(_forest(fitted, np.arange(fitted.n_features_in_), 1.0), fitted.max_depth)
    if isinstance(fitted, AdaBoostClassifier):
        return _joined(_boosted_bags(fitted), fitted.estimator.estimator.max_depth)
    model = json.loads(fitted.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]
    trees = _joined(map(_boosted_tree, model["trees"]), fitted.max_depth)
    return trees | {"bias": logit([fitted.base_score])}


def _layers(pipeline: Pipeline) -> Weights:
    scaler, *middle, last = (step for _, step in pipeline.steps)
    weights = {"mean": scaler.mean_, "scale": scaler.scale_}
    if isinstance(last, GaussianNB):
        sign = np.array([-1, 1])
        constant = (
            np.log(last.class_prior_) - (np.log(last.var_) + last.theta_**2 / last.var_).sum(axis=1) / 2
        )
        return weights | {
            "curvatures": sign @ (-0.5 / last.var_),
            "slopes": sign @ (last.theta_ / last.var_),
            "bias": np.array([sign @ constant]),
        }
    if isinstance(last, MLPClassifier):
        for number, (matrix, offsets) in enumerate(zip(last.coefs_[:-1], last.intercepts_, strict=False)):
            weights |= {f"hidden{number}": matrix, f"offsets{number}": offsets}
        return weights | {"slopes": last.coefs_[-1][:, 0], "bias": last.intercepts_[-1]}
    slopes = last.coef_[0]
    for sampler in middle:
        weights |= {"frequencies": sampler.random_weights_, "phases": sampler.random_offset_}
        slopes = slopes * np.sqrt(2 / sampler.n_components)
    return weights | {"slopes": slopes, "bias": last.intercept_}


def _forest(forest: RandomForestClassifier, features: NDArray[Any], share: float) -> Iterator[_Tree]:
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        value = tree.value[:, 0, 1] * share / len(forest.estimators_)
        yield _Tree(
            tree.children_left, tree.children_right, features[tree.feature.clip(0)], tree.threshold, value
        )


def _boosted_bags(boosted: AdaBoostClassifier) -> Iterator[_Tree]:
    """The stages' weighted mean probability. Their votes alone would make a map of a few flat levels."""
    stages = boosted.estimator_weights_[: len(boosted.estimators_)]
    for bag, share in zip(boosted.estimators_, stages / stages.sum(), strict=True):
        for forest, features in zip(bag.estimators_, bag.estimators_features_, strict=True):
            yield from _forest(forest, features, share / len(bag.estimators_))


def _boosted_tree(tree: dict[str, Any]) -> _Tree:
    # XGBoost goes right from its condition up, and keeps a leaf's value in the same list.
    conditions = np.array(tree["split_conditions"], np.float32)
    left, right, feature = (
        np.array(tree[key]) for key in ("left_children", "right_children", "split_indices")
    )
    return _Tree(left, right, feature, np.nextafter(conditions, np.float32(-np.inf)), conditions)


def _joined(trees: Iterable[_Tree], depth: int) -> Weights:
    trees = list(trees)
    sizes = [len(tree.left) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left, right, feature, threshold, value = map(np.concatenate, zip(*trees, strict=True))
    children = np.where(left < 0, np.arange(len(left)), np.array([left, right]) + np.repeat(roots, sizes)).T
    # Rounded down, it divides single-precision features exactly as before.
    single = threshold.astype(np.float32)
    return {
        "roots": roots.astype(np.int32),
        "children": children.astype(np.int32),
        "feature": feature.astype(np.int16),
        "threshold": np.where(single > threshold, np.nextafter(single, np.float32(-np.inf)), single),
        "value": np.where(left < 0, value, 0).astype(np.float32),
        "depth": np.array([depth]),
    }
