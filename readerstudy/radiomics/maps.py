"""The 64 intensity and texture maps of pixel-wise detection. The list is this project's own choice."""

import numpy as np
from scipy import ndimage

from readerstudy.radiomics import haralick
from readerstudy.radiomics.pixelwise import Aligned, Image
from readerstudy.radiomics.regions import BoolArray

_WINDOWS = (5, 9, 17)
_SURROUNDINGS = 33
_SIGMA = 2.0
_OF_EACH = (
    "intensity",
    *(f"{statistic}_{window}" for window in _WINDOWS for statistic in ("mean", "deviation")),
    "median_5",
    "minimum_9",
    "maximum_9",
    "gradient",
    "laplacian",
    "against_surroundings",
    *(f"glcm_{name}" for name in haralick.NAMES),
)
MAP_NAMES = (*(f"{one}_{name}" for one in ("t2", "adc", "dwi") for name in _OF_EACH), "restriction")


def pixel_features(exam: Aligned, where: BoolArray | None = None) -> Image:
    """(pixels, 64), in the order of `np.nonzero(where)`. exam: normalised. where: by default the gland."""
    where = exam.gland if where is None else where
    rows = [np.empty((0, len(MAP_NAMES)), np.float32)]
    reach = _SURROUNDINGS // 2
    for number in np.flatnonzero(where.any(axis=(1, 2))):
        down, across = (
            slice(max(held.min() - reach, 0), held.max() + reach + 1) for held in np.nonzero(where[number])
        )
        maps = slice_maps(*(image[number, down, across] for image in (exam.t2, exam.adc, exam.dwi)))
        rows.append(maps[:, where[number, down, across]].T)
    return np.concatenate(rows)


def slice_maps(t2: Image, adc: Image, dwi: Image) -> Image:
    """(64, rows, columns) from three slices on one grid, each from 0 to 1."""
    restriction = ndimage.uniform_filter(dwi * (1 - adc), _WINDOWS[0])
    return np.array([*_maps(t2), *_maps(adc), *_maps(dwi), restriction], np.float32)


def _maps(image: Image) -> list[Image]:
    exact = image.astype(float)
    maps, means = [image], {}
    for window in _WINDOWS:
        means[window] = mean = ndimage.uniform_filter(exact, window)
        maps += [mean, np.sqrt(np.maximum(ndimage.uniform_filter(exact**2, window) - mean**2, 0))]
    return [
        *maps,
        ndimage.median_filter(image, 5),
        ndimage.minimum_filter(image, 9),
        ndimage.maximum_filter(image, 9),
        ndimage.gaussian_gradient_magnitude(image, _SIGMA),
        ndimage.gaussian_laplace(image, _SIGMA),
        means[9] - ndimage.uniform_filter(exact, _SURROUNDINGS),
        *haralick.haralick_maps(image),
    ]
