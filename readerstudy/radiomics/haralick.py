"""Co-occurrence features of the window around each pixel of a slice.

A window has one symmetric matrix, pooled over the four directions at a distance of one pixel. Each cell
of it is a box sum of an image that marks one pair of grey levels, so no window is ever visited alone.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from readerstudy.imaging.geometry import FloatArray

LEVELS, WINDOW = 16, 9
NAMES = (
    "contrast",
    "dissimilarity",
    "homogeneity",
    "energy",
    "entropy",
    "correlation",
    "shade",
    "prominence",
)

_PAIRS = 2 * WINDOW * (WINDOW - 1) + 2 * (WINDOW - 1) ** 2
_SHARES = np.arange(_PAIRS + 1) / _PAIRS
_ENTROPIES = -xlogy(_SHARES, _SHARES)
# Few enough that a tile's counts stay in the processor's cache.
_TILE = 48

Counts = NDArray[np.uint16]


def grey_levels(image: NDArray[np.floating]) -> NDArray[np.uint8]:
    """image: 0 to 1. The result is mirrored outwards by half a window."""
    return np.pad(np.clip(image * LEVELS, 0, LEVELS - 1).astype(np.uint8), WINDOW // 2, mode="symmetric")


def haralick_maps(image: NDArray[np.floating]) -> FloatArray:
    """(8, rows, columns), in the order of NAMES."""
    levels, reach = grey_levels(image), _TILE + WINDOW - 1
    maps = np.empty((len(NAMES), *image.shape))
    for top in range(0, image.shape[0], _TILE):
        for left in range(0, image.shape[1], _TILE):
            tile = levels[top : top + reach, left : left + reach]
            maps[:, top : top + _TILE, left : left + _TILE] = _features(*_cooccurrences(tile))
    return maps


def _cooccurrences(levels: NDArray[np.uint8]) -> tuple[Counts, FloatArray, FloatArray]:
    """Counts of (rows, columns, pairs of levels that occur), and each pair's lower and higher level."""
    across, down, falling, rising = codes = [
        np.minimum(first, second).astype(np.intp) * LEVELS + np.maximum(first, second)
        for first, second in (
            (levels[:, :-1], levels[:, 1:]),
            (levels[:-1], levels[1:]),
            (levels[:-1, :-1], levels[1:, 1:]),
            (levels[1:, :-1], levels[:-1, 1:]),
        )
    ]
    present = np.flatnonzero(np.bincount(np.concatenate(codes, axis=None)))
    marks = (np.arange(LEVELS**2)[:, None] == present).astype(np.uint8)
    diagonals = marks.take(falling, axis=0) + marks.take(rising, axis=0)
    counts = _box_sums(diagonals, WINDOW - 1, WINDOW - 1).astype(np.uint16)
    counts += _box_sums(marks.take(across, axis=0), WINDOW, WINDOW - 1)
    counts += _box_sums(marks.take(down, axis=0), WINDOW - 1, WINDOW)
    return counts, (present // LEVELS).astype(float), (present % LEVELS).astype(float)


def _box_sums(marks: NDArray[np.uint8], height: int, width: int) -> NDArray[np.uint8]:
    return _running_sums(_running_sums(marks, height).swapaxes(0, 1), width).swapaxes(0, 1)


def _running_sums(values: NDArray[np.uint8], length: int) -> NDArray[np.uint8]:
    """Of `length` neighbours along the first axis, by doubling."""
    if length == 1:
        return values
    half = length // 2
    halves = _running_sums(values, half)
    sums = halves[:-half] + halves[half:]
    return sums[:-1] + values[length - 1 :] if length % 2 else sums


def _features(counts: Counts, low: FloatArray, high: FloatArray) -> FloatArray:
    gap, total = high - low, high + low
    weights = np.array([gap**2, gap, 1 / (1 + gap**2), gap > 0, total, total**2, total**3, total**4])
    flat = counts.reshape(-1, len(gap))
    exact = flat.astype(float)
    contrast, dissimilarity, homogeneity, unequal, m1, m2, m3, m4 = weights @ exact.T / _PAIRS
    # A pair of unequal levels is split between two cells of the matrix.
    energy = np.sqrt(np.square(exact, out=exact) @ np.where(gap > 0, 0.5, 1)) / _PAIRS
    entropy = _ENTROPIES.take(flat) @ np.ones(len(gap)) + unequal * np.log(2)
    tendency = m2 - m1**2
    spread = tendency + contrast
    correlation = np.divide(tendency - contrast, spread, out=np.ones_like(spread), where=spread > 1e-9)
    shade = m3 - m1 * (3 * m2 - 2 * m1**2)
    prominence = m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1**2))
    maps = [contrast, dissimilarity, homogeneity, energy, entropy, correlation, shade, prominence]
    return np.reshape(maps, (len(NAMES), *counts.shape[:2]))
