"""A T2 volume made ready for the features of needle tracks: N4, histogram matching and 1 mm voxels.

N4 comes first, so that its field depends on the exam alone and can be kept from one fold to the next.
"""

import numpy as np
import SimpleITK as sitk

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray, Volume
from readerstudy.radiomics.itk import resampled, respaced, to_image

VOXEL_MM = 1.0
# The field is smooth, so finer voxels would only cost time.
_FIELD_MM = 4.0
_N4_ITERATIONS = (50, 40, 30)
_QUANTILES = 256
_HISTOGRAM_LEVELS, _MATCH_POINTS = 1024, 10


def bias_field(t2: Volume) -> Volume:
    """The logarithm of the coil's shading, on a coarse grid. It takes seconds."""
    if t2.voxels.min() == t2.voxels.max():
        raise InputError("The T2 image is blank. Check the series that is marked as axial T2.")
    grid = respaced(t2.grid, np.maximum(t2.grid.spacing_mm, _FIELD_MM))
    if min(grid.size) < 2:
        raise InputError("The T2 image is too thin for bias correction. Import the whole series.")
    coarse = sitk.Clamp(to_image(resampled(to_image(t2), grid)), lowerBound=1e-6)
    n4 = sitk.N4BiasFieldCorrectionImageFilter()
    n4.SetMaximumNumberOfIterations(_N4_ITERATIONS)
    # Its sums are split among the work units, and the field should not depend on the machine.
    n4.SetNumberOfWorkUnits(1)
    tissue = sitk.OtsuThreshold(coarse, 0, 1)
    n4.Execute(coarse, tissue)
    field = sitk.GetArrayFromImage(n4.GetLogBiasFieldAsImage(coarse))
    return Volume(field - field[sitk.GetArrayFromImage(tissue) > 0].mean(), grid)


def correct_bias(t2: Volume, field: Volume) -> Volume:
    return Volume(t2.values() / np.exp(resampled(to_image(field), t2.grid).voxels), t2.grid)


def intensity_landmarks(t2: Volume) -> FloatArray:
    """Evenly spaced quantiles. Their mean over the training exams is a reference that is nobody's image."""
    values = np.sort(t2.values(), axis=None)
    return values[((np.arange(_QUANTILES) + 0.5) / _QUANTILES * len(values)).astype(int)].astype(float)


def prepare_t2(t2: Volume, field: Volume, reference: FloatArray) -> Volume:
    """reference: the mean `intensity_landmarks` of the corrected training exams."""
    corrected = correct_bias(t2, field)
    # The filter matches the extremes too, which in the reference are its outer quantiles.
    low, high = intensity_landmarks(corrected)[[0, -1]]
    matched = sitk.HistogramMatching(
        sitk.Clamp(to_image(corrected), lowerBound=low, upperBound=high),
        sitk.GetImageFromArray(np.asarray(reference, np.float32)[None, None]),
        _HISTOGRAM_LEVELS,
        _MATCH_POINTS,
        thresholdAtMeanIntensity=False,
    )
    return resampled(matched, respaced(t2.grid, VOXEL_MM))
