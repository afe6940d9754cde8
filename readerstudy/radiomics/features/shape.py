"""A region's size and form, from its marching-cubes mesh and its voxels' principal axes."""

import numpy as np

from readerstudy.imaging.geometry import FloatArray
from readerstudy.radiomics.features.batch import DIRECTIONS, Batch, IntArray, ratio
from readerstudy.radiomics.features.diameters import diameters
from readerstudy.radiomics.features.mesh import AREA_VECTORS, CONE_VOLUMES, CORNERS

NAMES = (
    *("Elongation", "Flatness", "LeastAxisLength", "MajorAxisLength", "Maximum2DDiameterColumn"),
    *("Maximum2DDiameterRow", "Maximum2DDiameterSlice", "Maximum3DDiameter", "MeshVolume"),
    *("MinorAxisLength", "Sphericity", "SurfaceArea", "SurfaceVolumeRatio", "VoxelVolume"),
)
_ALONG_AXES = [DIRECTIONS.tolist().index(axis) for axis in np.eye(3).tolist()]


def features(batch: Batch) -> list[FloatArray]:
    area, volume = _area_and_volume(batch)
    least, minor, major = _axis_lengths(batch)
    vertices, region = _vertices(batch)
    in_slice, in_column, in_row, in_space = diameters(vertices, region, batch.spacing_mm / 2)
    return [
        ratio(minor, major, 1),
        ratio(least, major, 1),
        least,
        major,
        in_column,
        in_row,
        in_slice,
        in_space,
        volume,
        minor,
        np.cbrt(36 * np.pi * volume**2) / area,
        area,
        ratio(area, volume),
        batch.sizes * batch.spacing_mm.prod(),
    ]


def _area_and_volume(batch: Batch) -> tuple[FloatArray, FloatArray]:
    cases = np.zeros(len(batch.canvas), np.uint8)
    for bit, offset in enumerate(CORNERS @ batch.strides):
        cases[batch.place - batch.spread(offset)] += 1 << bit
    cubes = np.flatnonzero((cases > 0) & (cases < 255))
    cases, starts = cases[cubes], np.searchsorted(cubes, batch.box_starts)
    region = np.repeat(np.arange(batch.count), np.diff(starts, append=len(cubes)))

    # The mesh can have holes, so the cones' apex matters: pyradiomics has it at the rimmed box's corner.
    volume, rest = CONE_VOLUMES[cases], cubes - batch.box_starts[region]
    for stride, area in zip(batch.strides, AREA_VECTORS.sum(axis=1).T, strict=True):
        index, rest = np.divmod(rest, stride[region])
        volume += index * area[cases] / 3
    voxel_mm3 = batch.spacing_mm.prod()
    areas = np.linalg.norm(AREA_VECTORS * voxel_mm3 / batch.spacing_mm, axis=2).sum(axis=1)
    return np.add.reduceat(areas[cases], starts), np.abs(np.add.reduceat(volume, starts)) * voxel_mm3


def _axis_lengths(batch: Batch) -> FloatArray:
    centred = (batch.index - batch.spread(batch.means(batch.index))) * batch.spacing_mm[:, None]
    variances = np.linalg.eigvalsh(batch.means(centred * centred[:, None]).T).T
    # A flat region's least variance is rounding alone.
    return 4 * np.sqrt(np.where(variances > 1e-14 * variances[-1], variances, 0))


def _vertices(batch: Batch) -> tuple[IntArray, IntArray]:
    """The mesh's, (3, vertices) in half voxels: the middle of each face on a region's surface."""
    neighbours = np.concatenate([batch.ahead[_ALONG_AXES], batch.behind[_ALONG_AXES]])
    voxel, face = np.divmod(np.flatnonzero(neighbours.T == 0), len(neighbours))
    outwards = np.hstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    return 2 * batch.index.take(voxel, axis=1) + outwards.take(face, axis=1), batch.region[voxel]
