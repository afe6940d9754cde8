"""Empirical ROC curves, and their average over readers."""

from collections.abc import Sequence

import numpy as np

from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.metrics import Auc
from readerstudy.stats.results import Curve

MOST_POINTS = 401


def roc_points(auc: Auc, column: int) -> tuple[FloatArray, FloatArray]:
    """1 - specificity and sensitivity at each of the column's scores, from (0, 0) to (1, 1)."""
    healthy, diseased = auc.healthy_by_level[column, ::-1], auc.diseased_by_level[column, ::-1]
    used = healthy + diseased > 0
    x, y = (np.concatenate([[0], counts[used].cumsum()]) for counts in (healthy, diseased))
    return x / x[-1], y / y[-1]


def roc_curve(name: str, auc: Auc, columns: Sequence[int]) -> Curve:
    """Averaged along the diagonals x + y, so that its area is the readers' mean AUC."""
    curves = [roc_points(auc, column) for column in columns]
    along = np.unique(np.concatenate([x + y for x, y in curves]).round(12))
    if len(along) > MOST_POINTS:
        along = np.linspace(0, 2, MOST_POINTS)
    mean_y = np.mean([np.interp(along, x + y, y) for x, y in curves], axis=0)
    return as_curve(name, (along - mean_y).clip(0, 1), mean_y)


def as_curve(name: str, x: FloatArray, y: FloatArray) -> Curve:
    return Curve(name, tuple(x.round(6).tolist()), tuple(y.round(6).tolist()))
