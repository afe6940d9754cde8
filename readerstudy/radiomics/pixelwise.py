"""T2, ADC and DWI on one grid around the gland, and on one scale, for pixel-wise detection."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray, Grid, Volume
from readerstudy.radiomics.itk import centred_grid, resampled, respaced, to_image
from readerstudy.radiomics.regions import BoolArray, Region, covers, mask_region

Image = NDArray[np.float32]

FIELD_MM, PIXEL_MM = 140.0, 0.5
TOP_ADC = 2500.0
NYUL_PERCENTILES = np.linspace(1, 99, 10)
# A patient hardly moves further between two series, so a longer shift is a failed search.
LONGEST_SHIFT_MM = 10.0
_REGISTRATION_MARGIN_MM, _REGISTRATION_PIXEL_MM = 15.0, 1.5
_LEAST_COVERED = 0.5


@dataclass(frozen=True, eq=False)
class Aligned:
    """Arrays of (slices, rows, columns). ADC and DWI run from 0 to 1, and so does T2 once `normalised`."""

    grid: Grid
    t2: Image
    adc: Image
    dwi: Image
    gland: BoolArray


def align(t2: Volume, adc: Volume, dwi: Volume, gland: Volume) -> Aligned:
    """dwi: the high-b volume. It moves with the ADC map, which comes from the same acquisition."""
    region = mask_region(gland, t2.grid, "gland outline")
    positions = region.positions_lps_mm()
    for name, volume in (("ADC map", adc), ("DWI series", dwi)):
        if (share := covers(volume.grid, positions).mean()) < _LEAST_COVERED:
            raise InputError(
                f"The {name} covers only {share:.0%} of the gland. Check the series and the outline."
            )
    pixels = round(FIELD_MM / PIXEL_MM)
    steps = t2.grid.directions * np.array([[PIXEL_MM], [PIXEL_MM], [t2.grid.spacing_mm[2]]])
    grid = centred_grid(_box(region, 0).centre_lps_mm, (pixels, pixels, len(region.mask)), steps)
    inside = mask_region(gland, grid, "gland outline").to_volume().voxels > 0

    shift = sitk.TranslationTransform(3, registration_shift_mm(t2, adc, region).tolist())
    on_t2 = resampled(to_image(t2), grid, repeat_edge=False).voxels
    on_adc, on_dwi = (resampled(to_image(volume), grid, shift).voxels for volume in (adc, dwi))
    for name, image in (("T2 image", on_t2), ("ADC map", on_adc), ("DWI series", on_dwi)):
        if not np.ptp(image[inside]) > 0:
            raise InputError(f"The {name} is blank within the gland. Check the series and the outline.")
    scaled_dwi = (on_dwi - on_dwi[inside].min()) / np.ptp(on_dwi[inside])
    return Aligned(grid, on_t2, on_adc.clip(0, TOP_ADC) / TOP_ADC, scaled_dwi.clip(0, 1), inside)


def registration_shift_mm(t2: Volume, adc: Volume, gland: Region) -> FloatArray:
    """From a point on T2 to the same tissue on ADC, by mutual information around the gland. LPS."""
    spacing = (_REGISTRATION_PIXEL_MM, _REGISTRATION_PIXEL_MM, t2.grid.spacing_mm[2])
    grid = respaced(_box(gland, _REGISTRATION_MARGIN_MM), spacing)
    # Interpolation smooths noise away between voxels, which would otherwise draw the optimum there.
    fixed, moving = (sitk.DiscreteGaussian(to_image(volume), [1.0, 1.0, 0.0]) for volume in (t2, adc))
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(32)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(
        learningRate=1.0, minStep=0.05, numberOfIterations=60, gradientMagnitudeTolerance=1e-8
    )
    method.SetInitialTransform(sitk.TranslationTransform(3))
    method.SetMetricUseFixedImageGradientFilter(False)
    method.SetMetricUseMovingImageGradientFilter(False)
    method.SetNumberOfWorkUnits(1)
    try:
        shift = np.array(method.Execute(to_image(resampled(fixed, grid)), moving).GetParameters())
    except RuntimeError:
        raise InputError("The ADC map cannot be registered to T2. Check that both show the gland.") from None
    return shift if np.linalg.norm(shift) <= LONGEST_SHIFT_MM else np.zeros(3)


def nyul_landmarks(exam: Aligned) -> FloatArray:
    """Ten percentiles of T2, with the first at 0 and the last at 1. Their mean over exams is the standard."""
    landmarks = _percentiles(exam)
    return (landmarks - landmarks[0]) / np.ptp(landmarks)


def normalised(exam: Aligned, standard: FloatArray) -> Aligned:
    """T2 mapped piecewise linearly, so that its landmarks fall on the standard's (Nyul and Udupa 2000)."""
    return replace(exam, t2=np.interp(exam.t2, _percentiles(exam), standard).astype(np.float32))


def _percentiles(exam: Aligned) -> FloatArray:
    # Of the whole field, for in the gland alone a large tumour would shift them. Zero is beyond the image.
    return np.percentile(exam.t2[exam.t2 != 0], NYUL_PERCENTILES).astype(float)


def _box(region: Region, margin_mm: float) -> Grid:
    """The region's box, widened within its slices."""
    grid, size = region.grid, np.array(region.mask.shape[::-1])
    centre = grid.position_lps_mm(region.corner[::-1] + (size - 1) / 2)
    size[:2] += np.rint(2 * margin_mm / grid.spacing_mm[:2]).astype(int)
    return centred_grid(centre, size, grid.affine[:3, :3].T)
