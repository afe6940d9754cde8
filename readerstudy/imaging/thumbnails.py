"""One slice of a series as a small picture, with findings and outlines on it."""

import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw
from scipy import ndimage

from readerstudy.imaging.geometry import Volume

PIXELS = 320
FIELD_MM = 140
FINDING_COLOUR = (255, 214, 10)

Colour = tuple[int, int, int]


def thumbnail(
    volume: Volume,
    centre_lps_mm: ArrayLike,
    findings: Sequence[tuple[int, ArrayLike]],
    outlines: Sequence[tuple[Volume, Colour]],
) -> bytes:
    """A PNG of the slice nearest the centre. Findings, as (number, position), are ringed if on it."""
    grid = volume.grid
    centre = grid.index(centre_lps_mm)
    centre[2] = np.clip(np.rint(centre[2]), 0, grid.size[2] - 1)
    voxels_a_pixel = FIELD_MM / PIXELS / grid.spacing_mm[:2]
    offsets = np.arange(PIXELS) - (PIXELS - 1) / 2
    columns, rows = np.meshgrid(*(centre[axis] + offsets * voxels_a_pixel[axis] for axis in (0, 1)))

    values = volume.voxels[int(centre[2])].astype(np.float32)
    picture = ndimage.map_coordinates(values, [rows, columns], order=1, cval=values.min())
    grey = np.interp(picture, np.percentile(picture, [1, 99.7]), [0, 255]).astype(np.uint8)
    colours = np.repeat(grey[..., None], 3, axis=2)
    positions = grid.position_lps_mm(np.stack([columns, rows, np.full_like(rows, centre[2])], axis=-1))
    for mask, colour in outlines:
        index = np.moveaxis(mask.grid.index(positions), -1, 0)[::-1]
        labels = ndimage.map_coordinates(mask.voxels, index, order=0, mode="grid-constant")
        colours[labels != ndimage.minimum_filter(labels, 3)] = colour

    image = Image.fromarray(colours)
    pen = ImageDraw.Draw(image)
    for number, position in findings:
        offset = grid.index(position) - centre
        if abs(offset[2]) <= 0.5:
            x, y = offset[:2] / voxels_a_pixel + (PIXELS - 1) / 2
            pen.circle((x, y), 15, outline=FINDING_COLOUR, width=2)
            pen.text(
                (x + 14, y - 27),
                str(number),
                FINDING_COLOUR,
                font_size=18,
                stroke_width=1,
                stroke_fill="black",
            )
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=1)
    return content.getvalue()
