"""Runs, zones and dependences: three matrices of grey level by size, which share their formulas."""

import numpy as np
from numpy.typing import NDArray

from readerstudy.imaging.geometry import FloatArray
from readerstudy.radiomics.features.batch import (
    DIRECTIONS,
    Batch,
    Cells,
    IntArray,
    information,
    over_directions,
    table,
    tally,
)


def _names(small: str, large: str, size: str, thing: str, grey: str) -> tuple[str, ...]:
    greys = (f"LowGrayLevel{grey}Emphasis", f"HighGrayLevel{grey}Emphasis")
    return (
        *(
            f"{one}{other}Emphasis"
            for one in (small, large)
            for other in ("", "LowGrayLevel", "HighGrayLevel")
        ),
        *greys,
        *("GrayLevelVariance", f"{thing}Variance", f"{thing}Entropy", "GrayLevelNonUniformity"),
        *(f"{size}NonUniformity", f"{size}NonUniformityNormalized"),
        *("GrayLevelNonUniformityNormalized", f"{thing}Percentage"),
    )


RUN_NAMES = _names("ShortRun", "LongRun", "RunLength", "Run", "Run")
ZONE_NAMES = _names("SmallArea", "LargeArea", "SizeZone", "Zone", "Zone")
# Each voxel has one dependence, so the last two would be the first-order uniformity and 1.
DEPENDENCE_NAMES = _names("SmallDependence", "LargeDependence", "Dependence", "Dependence", "")[:-2]


def dependence_features(batch: Batch) -> list[FloatArray]:
    alike = 1 + batch.same_ahead.sum(axis=0, dtype=np.int8) + batch.same_behind.sum(axis=0, dtype=np.int8)
    return _features(tally(batch.region, batch.level, alike.astype(np.intp)), batch.sizes)[:-2]


def run_features(batch: Batch) -> list[FloatArray]:
    matrix, level, length, count = longer = _longer_runs(batch)
    # Most runs are single voxels: those that no longer run holds.
    singles = np.tile(batch.by_level(), (len(DIRECTIONS), 1))
    singles -= table(matrix, level, length * count, *singles.shape)
    held = np.nonzero(singles)
    cells = np.hstack([[*held, np.ones_like(held[0]), singles[held].astype(np.intp)], longer])
    in_order = cells.take(np.argsort(cells[0], kind="stable"), axis=1)
    return over_directions(_features(in_order, np.tile(batch.sizes, len(DIRECTIONS))), _can_run(batch))


def _longer_runs(batch: Batch) -> Cells:
    direction, voxel = np.divmod(np.flatnonzero(batch.same_ahead & ~batch.same_behind), len(batch.level))
    matrix = direction * batch.count + batch.region[voxel]
    going, length, step = np.arange(len(voxel)), np.ones(len(voxel), np.intp), batch.steps.ravel()[matrix]
    place = batch.place[voxel] + step
    while len(going):
        length[going] += 1
        on = np.flatnonzero(batch.canvas[place + step] == batch.canvas[place])
        going, step = going[on], step[on]
        place = place[on] + step
    return tally(matrix, batch.level[voxel], length)


def zone_features(batch: Batch) -> list[FloatArray]:
    direction, first = np.divmod(np.flatnonzero(batch.same_ahead), len(batch.level))
    voxel_at = np.empty(len(batch.canvas), np.int32)
    voxel_at[batch.place] = np.arange(len(batch.place))
    second = voxel_at[batch.place[first] + batch.steps[direction, batch.region[first]]]
    size = np.bincount(_components(first, second, len(batch.level)))
    root = np.flatnonzero(size)
    return _features(tally(batch.region[root], batch.level[root], size[root]), batch.sizes)


def _components(first: IntArray, second: NDArray[np.integer], count: int) -> IntArray:
    """For each node, the highest that it is joined to. Every edge has first < second."""
    root = np.arange(count)
    while len(first):
        root[first] = second
        while not np.array_equal(further := root[root], root):
            root = further
        first, second = root[first], root[second]
        apart = np.flatnonzero(first != second)
        first, second = first[apart], second[apart]
        first, second = np.minimum(first, second), np.maximum(first, second)
    return root


def _can_run(batch: Batch) -> NDArray[np.bool_]:
    """(13, regions). As in pyradiomics, a direction counts if a line along it meets two voxels."""
    counted = np.logical_or.reduceat(batch.ahead > 0, batch.starts, axis=1)
    for direction in np.flatnonzero(~counted.all(axis=1)):
        voxels = np.flatnonzero(~counted[direction, batch.region])
        step, index = DIRECTIONS[direction], batch.index[:, voxels]
        line = index - step[:, None] * index[np.argmax(step != 0)]
        line -= line.min()
        region, *_, count = tally(batch.region[voxels], line[0] * (line.max() + 1) + line[1], line[2])
        counted[direction, region[count > 1]] = True
    counted[0] |= ~counted.any(axis=0)
    return counted


def _features(cells: Cells | IntArray, voxels: IntArray) -> list[FloatArray]:
    """cells: in the order of their matrices. voxels: of each matrix's region."""
    matrix, level, size, count = cells
    starts = np.searchsorted(matrix, np.arange(len(voxels)))
    total = np.add.reduceat(count, starts)
    share = count / total[matrix]

    def mean(values: np.ndarray) -> FloatArray:
        return np.add.reduceat(share * values, starts)

    def uniformity(values: IntArray) -> FloatArray:
        # By rank, for a zone may have any size up to its region's.
        rank = (np.bincount(values) > 0).cumsum()
        keys = matrix * (rank[-1] + 1) + rank[values]
        return mean(np.bincount(keys, share)[keys])

    high, large = np.square(level, dtype=float), np.square(size, dtype=float)
    low, small = 1 / high, 1 / large
    of_levels, of_sizes = uniformity(level), uniformity(size)
    return [
        *(mean(one * other) for one in (small, large) for other in (1, low, high)),
        mean(low),
        mean(high),
        *(mean(np.square(values - mean(values)[matrix])) for values in (level, size)),
        np.add.reduceat(information(share), starts),
        of_levels * total,
        of_sizes * total,
        of_sizes,
        of_levels,
        total / voxels,
    ]
