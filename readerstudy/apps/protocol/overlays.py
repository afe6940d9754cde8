"""A map as the few bytes that a reader's browser draws."""

import zlib
from typing import Any

import numpy as np
from scipy import ndimage

from readerstudy.imaging.geometry import Volume

# Anything fainter would not show, and a model's background noise would not compress.
_FAINTEST = 0.04


def overlay_fields(strength: Volume) -> dict[str, Any]:
    """For an `Overlay`, cropped to what shows. strength: from 0 to 1."""
    values = strength.values()
    levels = np.where(values < _FAINTEST, 0, np.rint(255 * values.clip(0, 1))).astype(np.uint8)
    if not levels.any():
        return {"size": None, "affine": None, "strengths": b""}
    (box,) = ndimage.find_objects((levels > 0).astype(np.uint8))
    affine = strength.grid.affine.copy()
    affine[:3, 3] = strength.grid.position_lps_mm([side.start for side in reversed(box)])
    shown = levels[box]
    return {"size": shown.shape[::-1], "affine": affine.tolist(), "strengths": zlib.compress(shown.tobytes())}
