"""Volumes to and from SimpleITK."""

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.image_files import placed


def to_image(volume: Volume) -> sitk.Image:
    return placed(sitk.GetImageFromArray(volume.values()), volume.grid)


def resampled(
    image: sitk.Image, grid: Grid, transform: sitk.Transform | None = None, *, repeat_edge: bool = True
) -> Volume:
    """Trilinear. Beyond the image its edge repeats, or else it is zero."""
    reference = placed(sitk.Image(grid.size, sitk.sitkUInt8), grid)
    result = sitk.Resample(
        image, reference, transform or sitk.Transform(), useNearestNeighborExtrapolator=repeat_edge
    )
    return Volume(sitk.GetArrayFromImage(result), grid)


def respaced(grid: Grid, spacing_mm: ArrayLike) -> Grid:
    """The same block of the patient, about the same centre, in voxels of another size."""
    spacing = np.broadcast_to(np.asarray(spacing_mm, dtype=float), 3)
    size = np.maximum(np.rint(grid.size * grid.spacing_mm / spacing), 1).astype(int)
    return centred_grid(grid.centre_lps_mm, size, grid.directions * spacing[:, None])


def centred_grid(centre_lps_mm: ArrayLike, size: ArrayLike, steps_mm: ArrayLike) -> Grid:
    counts = np.asarray(size)
    origin = np.asarray(centre_lps_mm) - (counts - 1) / 2 @ np.asarray(steps_mm)
    return Grid.from_steps(tuple(counts.tolist()), origin, steps_mm)
