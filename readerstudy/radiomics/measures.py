"""What the zone-specific classifiers measure in a lesion's outline (Antonelli et al. 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray, Volume
from readerstudy.radiomics.regions import ball_mask, covers, mask_region, values_at

_LEAST_COVERED = 0.5
# The phases are chosen by the tissue around a lesion, so that a slow lesion gets a low early enhancement.
_SURROUNDINGS_MM = 25.0
# Shares of the surroundings' greatest rise.
_ARRIVED, _STRONG = 0.1, 0.5


@dataclass(frozen=True)
class Enhancement:
    early: float
    """The signal in the first strongly enhancing phase, over the baseline."""
    maximum: float
    """The greatest rise above the baseline, over the baseline."""


def volume_ml(mask: Volume) -> float:
    return mask_region(mask, mask.grid, "outline").volume_ml


def mean_adc(adc: Volume, lesion: Volume) -> float:
    return _mean(adc, "ADC map", _positions(lesion, "lesion outline"))


def t2_over_urine(t2: Volume, lesion: Volume, urine: Volume) -> float:
    reference = _mean(t2, "T2 image", _positions(urine, "urine reference"), "urine reference")
    if reference <= 0:
        raise InputError("The urine reference has no signal on T2. Draw it inside the bladder.")
    return _mean(t2, "T2 image", _positions(lesion, "lesion outline")) / reference


def enhancement(phases: Sequence[Volume], times_s: Sequence[float], lesion: Volume) -> Enhancement:
    if len(phases) < 2:
        raise InputError(
            "Enhancement needs the phases of a DCE series, from before the contrast. Import them."
        )
    phases = [phases[index] for index in np.argsort(times_s, kind="stable")]
    positions = _positions(lesion, "lesion outline")
    curve = np.array([_mean(phase, "DCE series", positions) for phase in phases])
    around = _positions(ball_mask(phases[0].grid, positions.mean(axis=0), _SURROUNDINGS_MM), "surroundings")
    signal = np.array([values_at(phase, around).mean() for phase in phases])
    rise = signal - signal[0]
    if rise.max() <= 0.05 * abs(signal[0]):
        raise InputError("The DCE series does not enhance around the lesion. Check its phases' roles.")
    baseline = curve[: np.argmax(rise > _ARRIVED * rise.max())].mean()
    if baseline <= 0:
        raise InputError("The DCE series has no signal before the contrast. Import it without subtraction.")
    early = curve[np.argmax(rise >= _STRONG * rise.max())]
    return Enhancement(float(early / baseline), float(curve.max() / baseline - 1))


def _positions(mask: Volume, name: str) -> FloatArray:
    return mask_region(mask, mask.grid, name).positions_lps_mm()


def _mean(image: Volume, name: str, positions_lps_mm: FloatArray, region: str = "lesion outline") -> float:
    """Sampled at the outline's own voxels, so that a coarse voxel counts by its share of the outline."""
    covered = covers(image.grid, positions_lps_mm)
    if covered.mean() < _LEAST_COVERED:
        raise InputError(
            f"The {name} covers only {covered.mean():.0%} of the {region}. Check the outline and the series."
        )
    return float(values_at(image, positions_lps_mm[covered]).mean())
