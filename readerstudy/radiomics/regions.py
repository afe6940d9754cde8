"""The voxels of a needle track, a drawn outline or a mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray, Grid, Volume

BoolArray = NDArray[np.bool_]

TRACK_RADIUS_MM = 1.0
SHORTEST_TRACK_MM = 2.0
# So that rounding does not decide about a voxel whose centre lies exactly on the surface.
_SLACK_MM = 1e-6
_OFF_SLICE = 0.25


@dataclass(frozen=True, eq=False)
class Region:
    """A mask that is not empty, cropped to its box."""

    grid: Grid
    corner: tuple[int, int, int]
    """The slice, row and column at which the box begins."""
    mask: BoolArray

    @property
    def box(self) -> tuple[slice, ...]:
        return tuple(slice(start, start + n) for start, n in zip(self.corner, self.mask.shape, strict=True))

    @property
    def volume_ml(self) -> float:
        return float(self.mask.sum() * abs(np.linalg.det(self.grid.affine)) / 1000)

    def positions_lps_mm(self) -> FloatArray:
        """(voxels, 3)."""
        return self.grid.position_lps_mm((np.argwhere(self.mask) + self.corner)[:, ::-1])

    def contains(self, position_lps_mm: ArrayLike) -> bool:
        index = np.rint(self.grid.index(position_lps_mm)[::-1]).astype(int) - self.corner
        return bool(((index >= 0) & (index < self.mask.shape)).all() and self.mask[tuple(index)])

    def to_volume(self) -> Volume:
        voxels = np.zeros(self.grid.size[::-1], np.uint8)
        voxels[self.box] = self.mask
        return Volume(voxels, self.grid)


def track_region(
    grid: Grid, start_lps_mm: ArrayLike, end_lps_mm: ArrayLike, radius_mm: float = TRACK_RADIUS_MM
) -> Region:
    """The voxels whose centres lie in the cylinder. An end may jut out of the grid, but not the middle."""
    ends = np.array([start_lps_mm, end_lps_mm], dtype=float)
    length = float(np.linalg.norm(ends[1] - ends[0]))
    if not SHORTEST_TRACK_MM <= length < np.inf:
        raise InputError(
            f"The track is {length:.1f} mm long. Give two ends at least {SHORTEST_TRACK_MM:g} mm apart."
        )
    middle = ends.mean(axis=0)
    if outside := grid.distance_outside_mm(middle):
        raise InputError(
            f"The middle of the track lies {outside:.1f} mm outside the image. "
            "Positions are LPS; are these RAS?"
        )
    corner, positions = _voxels_around(grid, ends, radius_mm)
    positions -= middle
    along = positions @ (ends[1] - ends[0]) / length
    across_squared = np.square(positions).sum(axis=-1) - along**2
    inside = (np.abs(along) <= length / 2 + _SLACK_MM) & (across_squared <= (radius_mm + _SLACK_MM) ** 2)
    return _cropped(grid, corner, inside, "The track passes between the voxels. Resample the image to 1 mm.")


def ball_mask(grid: Grid, centre_lps_mm: ArrayLike, radius_mm: float) -> Volume:
    centre = np.asarray(centre_lps_mm, dtype=float)
    corner, positions = _voxels_around(grid, centre[None], radius_mm)
    inside = np.linalg.norm(positions - centre, axis=-1) <= radius_mm + _SLACK_MM
    return _cropped(grid, corner, inside, "The ball holds no voxel. Move it or make it larger.").to_volume()


def mask_region(mask: Volume, grid: Grid, name: str = "mask") -> Region:
    """Each voxel of `grid` takes the value of the mask's nearest. name: what a message calls the mask."""
    own = _cropped(mask.grid, (0, 0, 0), mask.voxels != 0, f"The {name} is empty. Draw or import it again.")
    if mask.grid.size == grid.size and np.allclose(mask.grid.affine, grid.affine, rtol=0, atol=1e-5):
        return Region(grid, own.corner, own.mask)
    faces = [(side.start - 0.5, side.stop - 0.5) for side in own.box[::-1]]
    corner, positions = _voxels_around(grid, mask.grid.position_lps_mm(list(product(*faces))), 0)
    inside = values_at(mask, positions) != 0
    inside &= covers(mask.grid, positions)
    fault = f"The {name} covers no voxel of the image. Check that both are of the same exam."
    return _cropped(grid, corner, inside, fault)


def outline_mask(grid: Grid, polygons_lps_mm: Sequence[ArrayLike]) -> Volume:
    """The voxels whose centres lie in any of the polygons, each (points, 3) and on one slice of the grid."""
    voxels = np.zeros(grid.size[::-1], np.uint8)
    for polygon in polygons_lps_mm:
        points = np.asarray(polygon, dtype=float)
        if points.shape[1:] != (3,) or len(points) < 3 or not np.isfinite(points).all():
            raise InputError("An outline needs at least three points on each of its slices. Draw it again.")
        index = grid.index(points)
        number = round(index[0, 2])
        if not 0 <= number < len(voxels) or np.abs(index[:, 2] - number).max() > _OFF_SLICE:
            raise InputError("An outline does not lie on a slice of the image. Draw it on the axial T2.")
        voxels[number] |= _filled(index[:, :2], *grid.size[:2])
    if not voxels.any():
        raise InputError("The outline holds no voxel. Draw it larger, and within the image.")
    return Volume(voxels, grid)


def covers(grid: Grid, positions_lps_mm: FloatArray) -> BoolArray:
    index = _nearest(grid, positions_lps_mm)
    return np.all((index >= 0) & (index < grid.size), axis=-1)


def values_at(volume: Volume, positions_lps_mm: FloatArray) -> FloatArray:
    """The real value of the nearest voxel to each position. positions_lps_mm: (..., 3)."""
    index = np.clip(_nearest(volume.grid, positions_lps_mm), 0, np.array(volume.grid.size) - 1)
    stored = volume.voxels[index[..., 2], index[..., 1], index[..., 0]]
    return stored.astype(float) * volume.slope + volume.intercept


def _nearest(grid: Grid, positions_lps_mm: FloatArray) -> NDArray[np.intp]:
    return np.floor(grid.index(positions_lps_mm) + 0.5 + _SLACK_MM).astype(np.intp)


def _filled(polygon: FloatArray, columns: int, rows: int) -> BoolArray:
    """The winding rule, so that a freehand line that overshoots its start leaves no hole."""
    (x0, y0), (x1, y1) = polygon.T, np.roll(polygon, -1, axis=0).T
    heights = np.arange(rows)[:, None]
    row, edge = np.nonzero((y0 <= heights) != (y1 <= heights))
    rise = (y1 - y0)[edge]
    crossing = x0[edge] + (row - y0[edge]) / rise * (x1 - x0)[edge]
    turns = np.zeros((rows, columns + 1))
    np.add.at(turns, (row, np.ceil(crossing).clip(0, columns).astype(int)), np.sign(rise))
    return turns.cumsum(axis=1)[:, :-1] != 0


def _voxels_around(grid: Grid, points_lps_mm: FloatArray, margin_mm: float) -> tuple[ArrayLike, FloatArray]:
    """The corner of a box of the grid that holds the points, and its voxels' positions."""
    index = grid.index(points_lps_mm)
    margin = margin_mm * np.linalg.norm(np.linalg.inv(grid.affine[:3, :3]), axis=1)
    first = np.floor(index.min(axis=0) - margin).clip(0, grid.size).astype(int)
    last = (np.ceil(index.max(axis=0) + margin) + 1).clip(0, grid.size).astype(int)
    columns, rows, slices = (
        np.outer(np.arange(first[axis], last[axis]), grid.affine[:3, axis]) for axis in range(3)
    )
    return first[::-1], (slices + grid.affine[:3, 3])[:, None, None] + rows[:, None] + columns


def _cropped(grid: Grid, corner: ArrayLike, mask: BoolArray, if_empty: str) -> Region:
    plane = np.logical_or.reduce(mask)
    if not plane.any():
        raise InputError(if_empty)
    held = [np.flatnonzero(line) for line in (mask.any(axis=(1, 2)), plane.any(axis=1), plane.any(axis=0))]
    start = np.add(corner, [one[0] for one in held])
    return Region(grid, tuple(start.tolist()), mask[tuple(slice(one[0], one[-1] + 1) for one in held)].copy())
