"""Boxes of voxels around findings, on one scale and in one orientation whatever the scanner stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.optimize import linear_sum_assignment
from scipy.special import ndtri

from readerstudy.imaging.geometry import FloatArray, Grid, Volume
from readerstudy.imaging.roles import Role

Patch = NDArray[np.float32]
Patches = Mapping[Role, Patch]

_STANDARD_DEVIATIONS_IN_RANGE = 6
# The gland is among the brightest hundredth of an enhancement map, and would be clipped flat.
_ENHANCEMENT_PERCENTILE = 99.9

# The LPS directions of a patch's columns, rows and slices, before the tilt of its series.
_AXIAL = np.eye(3)
_OTHER_PLANES = {
    Role.T2_SAGITTAL: np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]]),
    Role.T2_CORONAL: np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
}


@dataclass(frozen=True)
class Preprocessing:
    width_mm: float
    """Along the columns and along the rows."""
    depth_mm: float
    shapes: Mapping[Role, tuple[int, int, int]]
    """Slices, rows and columns of each sequence's patch."""
    percentiles: tuple[float, float]
    """The values of a whole volume that become 0 and 1."""
    equalised: bool = False
    """The source is single slices that were histogram-equalised elsewhere. `percentiles` is then unused."""


def cut(
    volumes: Mapping[Role, Volume], positions_lps_mm: Sequence[ArrayLike], preprocessing: Preprocessing
) -> list[Patches]:
    """The patches of each finding of one exam. Role.DWI is the high-b volume, Role.DCE the enhancement map.

    A finding has no patch from a sequence that is absent or that does not cover it.
    """
    patches: list[dict[Role, Patch]] = [{} for _ in positions_lps_mm]
    for role in preprocessing.shapes:
        if role not in volumes:
            continue
        grid = volumes[role].grid
        values = _normalised(volumes[role], role, preprocessing)
        for found, position in zip(patches, positions_lps_mm, strict=True):
            if grid.distance_outside_mm(position) == 0:
                found[role] = _resampled(values, grid, patch_grid(grid, role, position, preprocessing))
    return list(patches)


def patch_grid(series: Grid, role: Role, position_lps_mm: ArrayLike, preprocessing: Preprocessing) -> Grid:
    """Where the voxels of a finding's patch lie in the patient."""
    size = preprocessing.shapes[role][::-1]
    spacing_mm = np.array([preprocessing.width_mm, preprocessing.width_mm, preprocessing.depth_mm]) / size
    steps = _nearest_axes(series, _OTHER_PLANES.get(role, _AXIAL)) * spacing_mm[:, None]
    origin = np.asarray(position_lps_mm, dtype=float) - (np.array(size) - 1) / 2 @ steps
    return Grid.from_steps(size, origin, steps)


def _normalised(volume: Volume, role: Role, preprocessing: Preprocessing) -> Patch:
    # Fitted maps such as Ktrans mark a failed fit as NaN or infinity.
    values = np.nan_to_num(volume.values(), copy=False, posinf=0, neginf=0)
    if preprocessing.equalised:
        # These values are ranks, which crowd a bright lesion and its gland together just under 1.
        return np.clip(0.5 + ndtri(values) / _STANDARD_DEVIATIONS_IN_RANGE, 0, 1)
    lowest, highest = preprocessing.percentiles
    if role is Role.DCE:
        highest = max(highest, _ENHANCEMENT_PERCENTILE)
    low, high = np.percentile(values, [lowest, highest]).tolist()
    return (np.clip(values, low, high) - low) / np.float32(high - low or 1)


def _nearest_axes(grid: Grid, wanted: FloatArray) -> FloatArray:
    """The grid's own directions, reordered and reversed to lie nearest the wanted ones."""
    cosines = wanted @ grid.directions.T
    axes, nearest = linear_sum_assignment(np.abs(cosines), maximize=True)
    return grid.directions[nearest] * np.sign(cosines[axes, nearest])[:, None]


def _resampled(values: Patch, source: Grid, target: Grid) -> Patch:
    """Trilinear. Beyond the volume its edge repeats, for a black border would look like low ADC."""
    target_index = np.indices(target.size[::-1]).reshape(3, -1)[::-1].T
    index = source.index(target.position_lps_mm(target_index))[:, ::-1]
    # Without smoothing, a coarse patch of a fine series would keep all of its noise.
    voxels_a_step = np.abs(np.linalg.solve(source.affine[:3, :3], target.affine[:3, :3])).max(axis=1)
    sigma = np.maximum(voxels_a_step[::-1] - 1, 0) / 2
    margin = np.ceil(4 * sigma) + 2
    first, last = np.clip([index.min(axis=0) - margin, index.max(axis=0) + margin], 0, values.shape).astype(
        int
    )
    nearby = gaussian_filter(values[tuple(map(slice, first, last))], sigma, mode="nearest")
    return map_coordinates(nearby, (index - first).T, order=1, mode="nearest").reshape(target.size[::-1])
