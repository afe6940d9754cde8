"""The 107 standard features, under pyradiomics' names and by its definitions, for many regions at once."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray, Volume
from readerstudy.radiomics.features import first_order, glcm, ngtdm, shape, sizes
from readerstudy.radiomics.features.batch import Batch
from readerstudy.radiomics.regions import Region, track_region

__all__ = ["BIN_WIDTH", "FEATURE_NAMES", "SHAPE_NAMES", "extract", "track_features"]

BIN_WIDTH = 25.0

_CLASSES = {
    "shape": (shape.NAMES, shape.features),
    "firstorder": (first_order.NAMES, first_order.features),
    "glcm": (glcm.NAMES, glcm.features),
    "gldm": (sizes.DEPENDENCE_NAMES, sizes.dependence_features),
    "glrlm": (sizes.RUN_NAMES, sizes.run_features),
    "glszm": (sizes.ZONE_NAMES, sizes.zone_features),
    "ngtdm": (ngtdm.NAMES, ngtdm.features),
}
FEATURE_NAMES = tuple(f"original_{kind}_{name}" for kind, (names, _) in _CLASSES.items() for name in names)
SHAPE_NAMES = FEATURE_NAMES[: len(shape.NAMES)]

# Enough to hide numpy's cost for each call, and few enough to stay in the processor's cache.
_BATCH_VOXELS, _BATCH_REGIONS = 6000, 100


def extract(image: Volume, regions: Sequence[Region], bin_width: float = BIN_WIDTH) -> FloatArray:
    """(regions, 107), in the order of FEATURE_NAMES and always finite. regions: on the image's grid."""
    if not 0 < bin_width < np.inf:
        raise InputError(f"The bin width is {bin_width:g}. Give a number above zero.")
    rows = [np.empty((0, len(FEATURE_NAMES)))]
    for some in _batches(regions):
        batch = Batch(image, some, bin_width)
        rows.append(np.array([column for _, compute in _CLASSES.values() for column in compute(batch)]).T)
    return np.concatenate(rows)


def track_features(prepared: Volume, tracks: Sequence[tuple[ArrayLike, ArrayLike]]) -> FloatArray:
    """(tracks, 107). prepared: from `prepare_t2`. tracks: the two ends of each, in LPS millimetres."""
    return extract(prepared, [track_region(prepared.grid, start, end) for start, end in tracks])


def _batches(regions: Sequence[Region]) -> Iterator[Sequence[Region]]:
    first = voxels = 0
    for end, region in enumerate(regions, 1):
        voxels += int(np.count_nonzero(region.mask))
        if voxels >= _BATCH_VOXELS or end - first == _BATCH_REGIONS or end == len(regions):
            yield regions[first:end]
            first, voxels = end, 0
