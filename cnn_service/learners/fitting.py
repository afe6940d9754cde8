"""The classifiers and their settings, which are fixed and never tuned on a user's data."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import ThreadpoolController

from cnn_service import learners
from cnn_service.contract import Weights
from cnn_service.learners.freezing import freeze
from readerstudy.stats.arrays import BoolArray, FloatArray

FORESTS_A_BAG = 5
_STAGES = 5
_DEPTH = 10
# So that no leaf is one patient's truth.
_LEAF = 3
_THREADS = ThreadpoolController()


def fit(
    name: str,
    features: NDArray[np.floating],
    labels: BoolArray,
    seed: int,
    trees: int,
    instance_weights: FloatArray | None = None,
) -> Weights:
    return freeze(fitted(name, features, labels, seed, trees, instance_weights))


def fitted(
    name: str,
    features: NDArray[np.floating],
    labels: BoolArray,
    seed: int,
    trees: int,
    instance_weights: FloatArray | None = None,
) -> Any:
    """trees: of a forest or of XGBoost, and a tenth of it for each of the boosted forests."""
    model = _estimator(name, len(features), features.shape[1], seed, trees)
    weighted = {} if instance_weights is None else {"sample_weight": instance_weights}
    # The matrices are small, and more threads would only wait for each other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), _THREADS.limit(limits=1):
        return model.fit(features, labels.astype(int), **weighted)


def _estimator(name: str, rows: int, columns: int, seed: int, trees: int) -> Any:
    forest = {"max_depth": _DEPTH, "min_samples_leaf": _LEAF}
    match name:
        case learners.FOREST:
            return RandomForestClassifier(trees, random_state=seed, **forest)
        case learners.BPRF:
            # A count, since scikit-learn takes a share to be of the weights' sum, which AdaBoost keeps at 1.
            bag = BaggingClassifier(
                RandomForestClassifier(max(trees // 10, 1), max_samples=1.0, **forest),
                FORESTS_A_BAG,
                max_samples=rows // 2,
                max_features=0.5,
            )
            return AdaBoostClassifier(bag, n_estimators=_STAGES, random_state=seed)
        case learners.XGBOOST:
            from xgboost import XGBClassifier

            return XGBClassifier(
                n_estimators=trees,
                max_depth=5,
                learning_rate=0.1,
                subsample=0.8,
                colsample_bytree=0.5,
                max_bin=64,
                base_score=0.5,
                n_jobs=1,
                random_state=seed,
            )
    steps = {
        learners.LOGISTIC: [LogisticRegression(max_iter=500)],
        learners.BAYES: [GaussianNB(var_smoothing=1e-3)],
        learners.SVM: [LinearSVC(dual=False)],
        # Random Fourier features stand in for the radial kernel, whose support vectors are patients' rows.
        learners.KERNEL_SVM: [
            RBFSampler(gamma=1 / columns, n_components=500, random_state=seed),
            LinearSVC(dual=False),
        ],
        learners.NETWORK: [MLPClassifier((20,), solver="lbfgs", alpha=1.0, max_iter=100, random_state=seed)],
        learners.DEEP_NETWORK: [
            MLPClassifier((64, 32), alpha=0.1, batch_size=min(rows, 200), max_iter=20, random_state=seed)
        ],
    }
    return make_pipeline(StandardScaler(), *steps[name])
