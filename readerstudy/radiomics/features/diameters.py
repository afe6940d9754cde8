"""The greatest distances between a region's vertices, without trying every pair."""

import numpy as np

from readerstudy.imaging.geometry import FloatArray
from readerstudy.radiomics.features.batch import IntArray

# Larger groups of points are searched one at a time, and in blocks.
_FEW, _BLOCK = 64, 128


def diameters(vertices: IntArray, region: IntArray, unit_mm: FloatArray) -> list[FloatArray]:
    """Within a plane across each of the three axes, and then in space. vertices: (3, n), by region."""
    points = vertices * unit_mm[:, None]
    result = []
    for axis in range(3):
        plane = region * (vertices[axis].max() + 1) + vertices[axis]
        order = np.argsort(plane.astype(np.min_scalar_type(plane.max())), kind="stable")
        result.append(_widest(np.delete(points, axis, axis=0).take(order, axis=1), plane[order], region))
    return [*result, _widest(points, region, region)]


def _widest(points: FloatArray, group: IntArray, region: IntArray) -> FloatArray:
    """For each region, the greatest distance within any of its groups. Both ascend."""
    starts, sizes = _spans(group)
    lowest, highest = (pick.reduceat(points, starts, axis=1) for pick in (np.minimum, np.maximum))
    radius = _distance(points, np.repeat((lowest + highest) / 2, sizes, axis=1))
    reach = np.repeat(np.maximum.reduceat(radius, starts), sizes)

    # The distances from each group's outermost point give a diameter that the true one cannot be under.
    outermost = np.flatnonzero(radius == reach)
    outermost = outermost[_spans(group[outermost])[0]]
    widest = np.zeros(region[-1] + 1)
    np.maximum.at(widest, region, _distance(points, np.repeat(points[:, outermost], sizes, axis=1)))
    hopeful = np.flatnonzero(radius + reach >= widest[region] * (1 - 1e-9))
    points, group, region = points.take(hopeful, axis=1), group[hopeful], region[hopeful]

    starts, sizes = _spans(group)
    later = np.repeat(starts + sizes, sizes) - np.arange(len(group)) - 1
    few = np.repeat(sizes <= _FEW, sizes)
    later[~few] = 0
    first = np.repeat(np.arange(len(group)), later)
    second = first + 1 + np.arange(len(first)) - np.repeat(later.cumsum() - later, later)
    np.maximum.at(widest, region[first], _distance(points.take(first, axis=1), points.take(second, axis=1)))
    for start, size in zip(starts[sizes > _FEW], sizes[sizes > _FEW], strict=True):
        widest[region[start]] = max(widest[region[start]], _of_many(points[:, start : start + size]))
    return widest


def _of_many(points: FloatArray) -> float:
    """By |a - b|^2 = |a|^2 + |b|^2 - 2ab, as products of matrices."""
    squares, ones = np.square(points).sum(axis=0), np.ones(points.shape[1])
    left, right = np.vstack([points, squares, ones]).T, np.vstack([-2 * points, ones, squares])
    blocks = range(0, len(left), _BLOCK)
    return float(np.sqrt(max((left[top : top + _BLOCK] @ right[:, top:]).max() for top in blocks)))


def _spans(ascending: IntArray) -> tuple[IntArray, IntArray]:
    edges = np.concatenate([[0], np.flatnonzero(ascending[1:] != ascending[:-1]) + 1, [len(ascending)]])
    return edges[:-1], edges[1:] - edges[:-1]


def _distance(first: FloatArray, second: FloatArray) -> FloatArray:
    return np.sqrt(np.square(first - second).sum(axis=0))
