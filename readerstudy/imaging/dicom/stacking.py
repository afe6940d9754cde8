"""Frames to volumes, by their positions."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from readerstudy.imaging.dicom.files import Frame
from readerstudy.imaging.dicom.header import Header
from readerstudy.imaging.geometry import FloatArray, Grid, Volume
from readerstudy.imaging.problems import Unusable

SAME_PLACE_MM = 0.05
# Of the slice spacing. Headers round positions, but never by this much.
_POSITION_TOLERANCE = 0.05
_ORDER_IN_TIME = ("TemporalPositionIndex", "TemporalPositionIdentifier", "AcquisitionNumber", "TriggerTime")


def plane(frames: Sequence[Frame]) -> tuple[FloatArray, FloatArray]:
    """What the frames share: the steps to the next column and row, (2, 3), and their unit normal."""
    headers = [frame.header for frame in frames]
    shapes = {(h.numbers("ImageOrientationPatient"), h.numbers("PixelSpacing")) for h in headers}
    if any(len(orientation) != 6 or len(spacing) != 2 for orientation, spacing in shapes):
        raise Unusable("does not give its orientation and pixel size")
    # PixelSpacing gives the distance between rows first.
    steps = np.array([np.reshape(axes, (2, 3)) * np.array(spacing)[::-1, None] for axes, spacing in shapes])
    if np.ptp(steps, axis=0).max() > 1e-3 or len({frame.pixels.shape for frame in frames}) > 1:
        raise Unusable("mixes slices of different orientations or sizes")
    first = steps[np.lexsort(steps.reshape(-1, 6).T)[0]]
    normal = np.cross(*first)
    if np.linalg.norm(normal) < 1e-6:
        raise Unusable("does not give its orientation and pixel size")
    return first, normal / np.linalg.norm(normal)


def positions_lps_mm(frames: Sequence[Frame]) -> FloatArray:
    positions = [frame.header.numbers("ImagePositionPatient") for frame in frames]
    if any(len(position) != 3 for position in positions):
        raise Unusable("does not give the position of each slice")
    return np.array(positions)


def split_repeats(frames: Sequence[Frame]) -> list[list[Frame]]:
    """One list for each time that the slices were acquired, in that order, each sorted by position."""
    depths = positions_lps_mm(frames) @ plane(frames)[1]
    order = np.argsort(depths, kind="stable")
    places = np.split(order, np.flatnonzero(np.diff(depths[order]) > SAME_PLACE_MM) + 1)
    if len({len(place) for place in places}) > 1:
        raise Unusable("is missing slices: some positions have fewer images than others")
    by_place = [[frames[index] for index in place] for place in places]
    if len(by_place[0]) > 1:
        by_place = [sorted(repeats, key=lambda frame: _order_in_time(frame.header)) for repeats in by_place]
    return [list(repeat) for repeat in zip(*by_place, strict=True)]


def stack(frames: Sequence[Frame]) -> Volume:
    """frames: sorted by position, one at each."""
    if len(frames) < 2:
        raise Unusable("has a single slice")
    in_plane, _ = plane(frames)
    positions = positions_lps_mm(frames)
    _require_even_spacing(positions, frames[0].header)
    rows, columns = frames[0].pixels.shape
    step = (positions[-1] - positions[0]) / (len(frames) - 1)
    grid = Grid.from_steps((columns, rows, len(frames)), positions[0], [*in_plane, step])

    voxels = np.stack([frame.pixels for frame in frames])
    rescales = [_rescale(frame.header) for frame in frames]
    if len(set(rescales)) == 1:
        return Volume(voxels, grid, *rescales[0])
    slopes, intercepts = np.array(rescales).T[..., None, None]
    return Volume((voxels * slopes + intercepts).astype(np.float32), grid)


def _require_even_spacing(positions: FloatArray, header: Header) -> None:
    gaps = np.array([np.linalg.norm(b - a) for a, b in pairwise(positions)])
    stated = abs(header.number("SpacingBetweenSlices") or 0)
    # The stated spacing shows a gap where every other slice is missing. Some write the gap there instead.
    usual = min(gaps.min(), stated) if stated >= (header.number("SliceThickness") or np.inf) else gaps.min()
    if missing := int(np.rint(gaps / usual).sum()) - len(gaps):
        slices = "1 slice" if missing == 1 else f"{missing} slices"
        raise Unusable(
            f"is missing {slices}: it has a gap of {gaps.max():.1f} mm where {usual:.1f} mm is usual"
        )
    evenly = np.linspace(positions[0], positions[-1], len(positions))
    if np.abs(positions - evenly).max() > _POSITION_TOLERANCE * usual:
        raise Unusable("has unevenly spaced slices")


def _rescale(header: Header) -> tuple[float, float]:
    return (
        header.number("RealWorldValueSlope", "RescaleSlope") or 1.0,
        header.number("RealWorldValueIntercept", "RescaleIntercept") or 0.0,
    )


def _order_in_time(header: Header) -> tuple[object, ...]:
    counters = [header.number(keyword) or 0 for keyword in _ORDER_IN_TIME]
    return *counters, str(header.acquired_at()), header.number("InstanceNumber") or 0
