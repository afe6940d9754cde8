"""Brings ADC maps to one unit, 1e-6 mm2/s. Few files state theirs, but units differ a thousandfold."""

from dataclasses import replace

import numpy as np

from readerstudy.imaging.geometry import Volume

# The highest values in a pelvis are urine's, near 3,000.
PLAUSIBLE_TOP = (800, 10_000)


def top_value(volume: Volume) -> float:
    values = volume.voxels[:, ::2, ::2] * volume.slope + volume.intercept
    positive = values[values > 0]
    return float(np.percentile(positive, 99.9)) if positive.size else 0.0


def in_common_unit(volume: Volume) -> tuple[Volume, int]:
    """The map, and the factor by which its values were multiplied."""
    top = top_value(volume)
    factor = 1_000_000 if 0 < top < 0.05 else 1_000 if 0 < top < 50 else 1
    return replace(volume, slope=volume.slope * factor, intercept=volume.intercept * factor), factor
