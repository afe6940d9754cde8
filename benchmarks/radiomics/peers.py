"""The same numbers by pyradix and scikit-image. The tests use them as oracles."""

from collections.abc import Callable, Sequence

import numpy as np
import pyradix
from numpy.lib.stride_tricks import sliding_window_view
from pyradix.volume import Volume as PeerVolume
from scipy.ndimage import binary_erosion
from skimage.feature import graycomatrix, graycoprops

from readerstudy.imaging.geometry import FloatArray, Volume
from readerstudy.radiomics import haralick
from readerstudy.radiomics.features import BIN_WIDTH, FEATURE_NAMES
from readerstudy.radiomics.features.batch import DIRECTIONS
from readerstudy.radiomics.regions import Region

# scikit-image lacks the others.
PROPERTIES = haralick.NAMES[:6]


def pyradix_features(
    image: Volume, regions: Sequence[Region], bin_width: float = BIN_WIDTH
) -> Callable[[], FloatArray]:
    """The peer at its fastest: the regions are cropped beforehand, and it keeps no diagnostics."""
    settings = pyradix.Params(
        mode="pyradiomics", bin_width=bin_width, additional_info=False, minimum_roi_dimensions=1
    )
    extractor, spacing = pyradix.RadixExtractor("pyradiomics", settings), tuple(image.grid.spacing_mm[::-1])
    crops = [
        [PeerVolume(array, spacing, (0, 0, 0), ()) for array in (image.voxels[region.box], region.mask)]
        for region in regions
    ]

    def compute() -> FloatArray:
        results = (extractor.extract(voxels, mask).values for voxels, mask in crops)
        return np.array([[values.get(name, np.nan) for name in FEATURE_NAMES] for values in results])

    return compute


def comparable(region: Region) -> list[bool]:
    """For each feature, whether pyradix gives what pyradiomics does.

    In a region that is one voxel thick along some direction, the two average their matrices over
    different directions. There the tests hold values from pyradiomics itself.
    """
    middle = np.arange(27).reshape(3, 3, 3) == 13
    pairs = (middle | np.roll(middle, step, axis=(0, 1, 2)) for step in DIRECTIONS)
    is_thick = all(binary_erosion(region.mask, pair).any() for pair in pairs)
    return [is_thick or not ("_glrlm_" in name or "_glcm_" in name) for name in FEATURE_NAMES]


def scikit_image_maps(image: FloatArray) -> FloatArray:
    """(6, rows, columns), window by window."""
    windows = sliding_window_view(haralick.grey_levels(image), (haralick.WINDOW,) * 2, writeable=True)
    maps = np.empty((len(PROPERTIES), *image.shape))
    for row, column in np.ndindex(image.shape):
        matrices = graycomatrix(
            windows[row, column], [1], np.arange(4) * np.pi / 4, haralick.LEVELS, symmetric=True
        )
        pooled = matrices.sum(axis=3, keepdims=True)
        maps[:, row, column] = [graycoprops(pooled, name)[0, 0] for name in PROPERTIES]
    return maps
