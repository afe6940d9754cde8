"""Where voxels lie in the patient.

The axis order, for the whole product: arrays are indexed [slice, row, column], and an index vector is
(column, row, slice), as in DICOM and ITK. A whole index is the centre of a voxel. Positions are LPS
millimetres.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Grid:
    """A regular lattice of voxels."""

    size: tuple[int, int, int]
    """Columns, rows, slices."""
    affine: FloatArray
    """(4, 4), from (column, row, slice, 1) to (L, P, S, 1)."""

    @classmethod
    def from_steps(cls, size: tuple[int, int, int], origin_lps_mm: ArrayLike, steps_mm: ArrayLike) -> "Grid":
        """steps_mm: (3, 3), the displacement to the next column, the next row and the next slice."""
        affine = np.eye(4)
        affine[:3, :3] = np.transpose(steps_mm)
        affine[:3, 3] = origin_lps_mm
        return cls(size, affine)

    @property
    def spacing_mm(self) -> FloatArray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def directions(self) -> FloatArray:
        """(3, 3): the unit vectors towards the next column, the next row and the next slice."""
        return (self.affine[:3, :3] / self.spacing_mm).T

    def position_lps_mm(self, index: ArrayLike) -> FloatArray:
        """index: (..., 3), which may be fractional."""
        return np.asarray(index, dtype=float) @ self.affine[:3, :3].T + self.affine[:3, 3]

    def index(self, position_lps_mm: ArrayLike) -> FloatArray:
        """The fractional index of each position. position_lps_mm: (..., 3)."""
        inverse = np.linalg.inv(self.affine)
        return np.asarray(position_lps_mm, dtype=float) @ inverse[:3, :3].T + inverse[:3, 3]

    def distance_outside_mm(self, position_lps_mm: ArrayLike) -> float:
        """How far one position lies beyond the outer faces of the outer voxels; 0 inside."""
        index = self.index(position_lps_mm)
        beyond = index - np.clip(index, -0.5, np.array(self.size) - 0.5)
        return float(np.linalg.norm(self.affine[:3, :3] @ beyond))

    @property
    def centre_lps_mm(self) -> FloatArray:
        return self.position_lps_mm((np.array(self.size) - 1) / 2)

    def lies_on(self, other: "Grid") -> bool:
        """Whether each of its voxels is one of `other`'s, whatever the crop and the order of the axes."""
        corners = list(product(*[(0, length - 1) for length in self.size]))
        index = other.index(self.position_lps_mm([*corners, *np.eye(3)]))
        whole = np.rint(index)
        one_voxel_steps = np.abs(whole[8:] - whole[0]).sum(axis=1) == 1
        inside = (whole[:8] >= 0) & (whole[:8] < other.size)
        return bool(np.abs(index - whole).max() < 0.1 and one_voxel_steps.all() and inside.all())


@dataclass(frozen=True, eq=False)
class Volume:
    """Voxels as their source stored them, so that nothing is lost, and the map to real values."""

    voxels: NDArray[Any]
    grid: Grid
    slope: float = 1.0
    intercept: float = 0.0

    def values(self) -> NDArray[np.float32]:
        return (self.voxels * np.float32(self.slope) + np.float32(self.intercept)).astype(np.float32)
