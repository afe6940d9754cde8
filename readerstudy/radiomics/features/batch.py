"""The voxels of several regions in one list, with their grey levels and their neighbours."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray, Volume
from readerstudy.radiomics.regions import Region

IntArray = NDArray[np.intp]
Cells = tuple[IntArray, IntArray, IntArray, IntArray]

# One of each opposite pair of the 26 steps to a neighbour, as (slice, row, column).
DIRECTIONS = np.array(list(product((-1, 0, 1), repeat=3))[14:])
# A co-occurrence matrix has the square of this many cells.
MOST_LEVELS = 2048


class Batch:
    """The regions' boxes lie end to end in one flat canvas, each with a rim of one empty voxel."""

    def __init__(self, image: Volume, regions: Sequence[Region], bin_width: float) -> None:
        self.count = len(regions)
        self.spacing_mm = image.grid.spacing_mm[::-1]
        held = [np.nonzero(region.mask) for region in regions]
        self.sizes = np.array([len(one[0]) for one in held])
        self.starts = self.sizes.cumsum() - self.sizes
        self.region = np.repeat(np.arange(self.count), self.sizes)
        self.index: IntArray = np.concatenate(held, axis=1) + 1
        """(3, voxels): slice, row and column in the rimmed box."""

        stored = np.concatenate([image.voxels[region.box][region.mask] for region in regions])
        self.values: FloatArray = stored.astype(float) * image.slope + image.intercept
        self.level = self._levels(bin_width)
        """From 1 in each region."""
        self.level_bound = int(self.level.max()) + 1

        slices, rows, columns = np.array([region.mask.shape for region in regions]).T + 2
        lengths = slices * rows * columns
        self.strides = np.array([rows * columns, columns, np.ones_like(columns)])
        self.box_starts = lengths.cumsum() - lengths
        self.place = self.spread(self.box_starts) + (self.index * self.spread(self.strides)).sum(axis=0)
        self.canvas = np.zeros(lengths.sum(), np.int16)
        """Grey levels, and 0 outside the regions."""
        self.canvas[self.place] = self.level

        self.steps: IntArray = DIRECTIONS @ self.strides
        """(13, regions): how far on the canvas each direction leads."""
        steps = self.spread(self.steps)
        self.ahead, self.behind = self.canvas.take(self.place + steps), self.canvas.take(self.place - steps)
        """(13, voxels): the neighbours' grey levels."""
        own = self.level.astype(np.int16)
        self.same_ahead, self.same_behind = self.ahead == own, self.behind == own

    def spread(self, of_regions: np.ndarray) -> np.ndarray:
        """(..., regions) to (..., voxels), or to what broadcasts to that."""
        return of_regions if self.count == 1 else np.repeat(of_regions, self.sizes, axis=-1)

    def sums(self, of_voxels: np.ndarray) -> np.ndarray:
        return np.add.reduceat(of_voxels, self.starts, axis=-1)

    def means(self, of_voxels: np.ndarray) -> FloatArray:
        return self.sums(of_voxels) / self.sizes

    def by_level(self, weights: FloatArray | None = None) -> FloatArray:
        """(regions, level_bound): the voxels, or the sum of their weights, at each grey level."""
        return table(self.region, self.level, weights, self.count, self.level_bound)

    def _levels(self, bin_width: float) -> IntArray:
        if not np.isfinite(self.values).all():
            raise InputError("The image has values in the region that are not numbers. Mask them out.")
        bins = np.floor(self.values / bin_width)
        bins -= self.spread(np.minimum.reduceat(bins, self.starts)) - 1
        if not bins.max() <= MOST_LEVELS:
            raise InputError(
                f"A bin width of {bin_width:g} cuts the region into {bins.max():,.0f} grey levels, and the "
                f"limit is {MOST_LEVELS:,}. Give a wider one: 16 to 128 levels are usual."
            )
        return bins.astype(np.intp)


def table(row: IntArray, column: IntArray, weights: np.ndarray | None, rows: int, columns: int) -> FloatArray:
    sums = np.bincount(row * columns + column, weights, rows * columns)
    return sums.astype(float, copy=False).reshape(rows, columns)


def tally(group: IntArray, first: IntArray, second: IntArray) -> Cells:
    """The distinct triples, in order, and how often each occurs: the cells of sparse matrices."""
    low = int(second.max(initial=0)).bit_length()
    high = low + int(first.max(initial=0)).bit_length()
    keys = group << high | first << low | second
    if keys.max(initial=0) < 4 * len(keys):
        counts = np.bincount(keys)
        distinct = np.flatnonzero(counts > 0)
        counts = counts[distinct]
    else:
        distinct, counts = np.unique(keys.astype(np.min_scalar_type(keys.max(initial=0))), return_counts=True)
        distinct = distinct.astype(np.intp)
    return distinct >> high, (distinct & (1 << high) - 1) >> low, distinct & (1 << low) - 1, counts


def ratio(top: FloatArray, bottom: FloatArray, otherwise: float = 0.0) -> FloatArray:
    return np.divide(top, bottom, out=np.full(np.shape(top), otherwise, float), where=bottom != 0)


def information(shares: FloatArray) -> FloatArray:
    """Each share's part of an entropy, in bits."""
    return -shares * np.log2(shares + (shares == 0))


def over_directions(features: Sequence[np.ndarray], counted: NDArray[np.bool_]) -> list[FloatArray]:
    """The mean of each (13 x regions) over the directions that count. counted: (13, regions)."""
    return list((np.reshape(features, (-1, *counted.shape)) * counted).sum(axis=1) / counted.sum(axis=0))
