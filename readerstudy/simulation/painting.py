"""From shapes to a map of one tissue property, on any grid."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from readerstudy.imaging.geometry import Grid
from readerstudy.simulation.anatomy import Shape
from readerstudy.simulation.cohort import PhantomPatient
from readerstudy.simulation.tissues import Texture

Image = NDArray[np.float32]
Box = tuple[slice, ...]

# Shapes are bent by smooth random fields, so that none looks like an ellipsoid. The bend is slight in
# the gland, so that a lesion stays on its finding, and grows with distance from it.
_BEND_IN_GLAND_MM, _BEND_FAR_MM = 0.5, 1.5
_BOX_MARGIN_MM = 3.0
_WHOLE = (slice(None),) * 3


class Canvas:
    """One patient on one grid. Texture is a function of position, so all of an exam's grids agree."""

    def __init__(self, patient: PhantomPatient, grid: Grid) -> None:
        self._seed = patient.seed
        self._grid = Grid.from_steps(
            grid.size, patient.in_gland_frame(grid.affine[:3, 3]), grid.affine[:3, :3].T @ patient.axes.T
        )
        self._steps = self._grid.affine[:3, :3].astype(np.float32)
        k, j, i = (index.astype(np.float32) for index in np.ogrid[tuple(map(slice, grid.size[::-1]))])
        origin = self._grid.affine[:3, 3].astype(np.float32)
        self._points = np.stack(
            [(a * i + b * j) + (c * k + start) for (a, b, c), start in zip(self._steps, origin, strict=True)]
        )
        distance = np.sqrt(np.einsum("a...,a...->...", self._points, self._points))
        bend = np.clip(distance / 35, _BEND_IN_GLAND_MM, _BEND_FAR_MM)
        for axis in range(3):
            self._points[axis] += bend * self._field(axis, (7, 7, 10), waves=24)
        # Surface coils see the front and back of the body better than its middle.
        self.coil_sensitivity = np.minimum(0.96 + (self._points[1] / 170) ** 2, 1.3)
        mottle = self._field(3, (1.5, 1.5, 2.5))
        strands = self._field(4, (3.2, 5, 7))
        self._textures = {
            Texture.MOTTLE: mottle,
            Texture.GRAIN: self._field(5, (0.8, 0.8, 1.6), waves=96),
            # Thin sheets lie where a smooth field crosses zero; the mottle breaks them up.
            Texture.SEPTA: _sheets(strands, 0.2) * np.maximum(0.55 + 0.4 * mottle, 0) + 0.07 * mottle,
            Texture.FIBRES: _sheets(self._field(6, (2.8, 1.3, 7)), 0.5) * np.maximum(0.5 * strands, 0.15),
        }

    def paint(self, shapes: Sequence[Shape], *properties: str) -> list[Image]:
        """A map of each named property of Tissue. Outside every shape is air."""
        maps = [np.zeros(self._points.shape[1:], np.float32) for _ in properties]
        for shape in shapes:
            box = self._box(shape)
            if any(span.start >= span.stop for span in box):
                continue
            share = self._share(shape, box)
            if shape.within is not None:
                share *= self._share(shape.within, box)
            for name, image in zip(properties, maps, strict=True):
                image[box] += share * (self._values(shape, name, box) - image[box])
        return maps

    def inside(self, shape: Shape) -> NDArray[np.bool_]:
        """The voxels that are mostly the shape's."""
        share = self._share(shape, _WHOLE)
        return (share if shape.within is None else share * self._share(shape.within, _WHOLE)) > 0.5

    def _values(self, shape: Shape, name: str, box: Box) -> Image:
        tissue = shape.tissue
        value = np.float32(getattr(tissue, name))
        # Thick, coarse voxels average most of the texture away in all but T2.
        roughness = tissue.roughness if name == "t2" else 0.3 * min(abs(tissue.roughness), 0.3)
        return value + np.float32(value * roughness) * self._textures[tissue.texture][box]

    def _box(self, shape: Shape) -> Box:
        centre = self._grid.index(shape.centre_mm)
        semi_axes = shape.axes.T * (shape.radii_mm + _BOX_MARGIN_MM)
        reach = np.linalg.norm(np.linalg.solve(self._steps, semi_axes), axis=1) + 0.5
        first, last = np.clip([np.ceil(centre - reach), np.ceil(centre + reach)], 0, self._grid.size)
        return tuple(slice(int(first[axis]), int(last[axis])) for axis in (2, 1, 0))

    def _share(self, shape: Shape, box: Box) -> Image:
        """The part of each voxel that the shape fills: a ramp as wide as a voxel is across the surface."""
        offsets = self._points[:, *box] - shape.centre_mm.astype(np.float32)[:, None, None, None]
        to_unit = (shape.axes / shape.radii_mm[:, None]).astype(np.float32)
        unit = to_unit @ offsets.reshape(3, -1)
        radius = np.sqrt(np.einsum("an,an->n", unit, unit)) + np.float32(1e-6)
        change = (to_unit @ self._steps).T @ unit
        ramp = np.sqrt(np.einsum("an,an->n", change, change)) / radius
        ramp += np.float32(shape.feather_mm / shape.radii_mm.mean() + 1e-6)
        return np.clip(0.5 + (1 - radius) / ramp, 0, 1).reshape(offsets.shape[1:])

    def _field(self, stream: int, scale_mm: Sequence[float], waves: int = 64) -> Image:
        """Smooth noise of unit variance, as a sum of plane waves.

        A plane wave factors along the grid's axes, which makes the sum one matrix product.
        """
        rng = np.random.default_rng([self._seed, 1, stream])
        wave_vectors = rng.normal(size=(waves, 3)) / scale_mm
        start = wave_vectors @ self._grid.affine[:3, 3] + rng.uniform(0, 2 * np.pi, waves)
        by_column, by_row, by_slice = (
            np.outer(np.arange(count), wave_vectors @ step).astype(np.float32)
            for count, step in zip(self._grid.size, self._steps.T, strict=True)
        )
        by_line = (by_slice[:, None] + by_row + start.astype(np.float32)).reshape(-1, waves)
        total = np.cos(by_line) @ np.cos(by_column).T - np.sin(by_line) @ np.sin(by_column).T
        return total.reshape(self._grid.size[::-1]) * np.float32(np.sqrt(2 / waves))


def _sheets(field: Image, thickness: float) -> Image:
    return np.maximum(1 - np.abs(field) / np.float32(thickness), 0)
