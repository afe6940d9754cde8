"""Array types. Throughout, a column is one reader in one modality, and comes first in a shape."""

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]
IntArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]


def sum_by(labels: IntArray, values: FloatArray, count: int) -> FloatArray:
    """(rows, count) totals by label. values: (rows, items); labels: the same, or (items)."""
    rows = len(values)
    bins = labels + np.arange(rows)[:, None] * count
    totals = np.bincount(bins.ravel(), values.ravel(), rows * count)
    return totals.astype(float, copy=False).reshape(rows, count)


def ratio(numerator: FloatArray, denominator: FloatArray) -> FloatArray:
    """NaN where there is nothing to divide by. Sums of weights may miss zero by rounding."""
    return numerator / np.where(denominator > 1e-9, denominator, np.nan)
