"""Lesion, gland and zone masks from a DICOM SEG."""

import re
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from readerstudy.imaging.dicom.files import DicomFile
from readerstudy.imaging.dicom.stacking import SAME_PLACE_MM, plane, positions_lps_mm
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.incoming import IncomingExam, IncomingMask
from readerstudy.imaging.limits import require_modest_size
from readerstudy.imaging.problems import Level, Unusable
from readerstudy.imaging.roles import MaskKind

# In order: a lesion's name often says which zone it is in, and a zone's that it is the prostate's.
_MEANINGS = (
    (r"normal", None, 0),
    (r"lesion|tumou?r|neoplasm|carcinoma|cancer|\bmass\b", MaskKind.LESION, 0),
    (r"urine", MaskKind.URINE, 1),
    (r"peripheral|\bpz\b", MaskKind.ZONES, 1),
    (r"transition|\btz\b", MaskKind.ZONES, 2),
    (r"zone|central|stroma|\b(cz|afm?s)\b|urethra|vesicle|bundle", None, 0),
    (r"prostate|gland", MaskKind.GLAND, 1),
)


def read_segmentation(file: DicomFile, exam: IncomingExam) -> None:
    if file.header.text("SegmentationType") not in ("BINARY", "FRACTIONAL"):
        raise Unusable("is neither a binary nor a fractional segmentation")
    frames = file.frames()
    in_plane, normal = plane(frames)
    positions = positions_lps_mm(frames)
    depths = positions @ normal - (positions @ normal).min()
    # Empty slices may be left out, so the spacing cannot always be measured.
    gaps = [gap for gap in np.diff(np.sort(depths)) if gap > SAME_PLACE_MM]
    spacing = file.header.number("SpacingBetweenSlices") or min(
        gaps, default=file.header.number("SliceThickness")
    )
    if not spacing or np.abs(depths / spacing - np.rint(depths / spacing)).max() > 0.1:
        raise Unusable("has unevenly spaced slices")
    slices = np.rint(depths / abs(spacing)).astype(int)
    rows, columns = frames[0].pixels.shape
    size = (columns, rows, int(slices.max()) + 1)
    require_modest_size(*size)
    grid = Grid.from_steps(size, positions[depths.argmin()], [*in_plane, normal * abs(spacing)])

    meanings = {
        segment.get("SegmentNumber"): _meaning(segment) for segment in file.header.values("SegmentSequence")
    }
    threshold = (file.header.number("MaximumFractionalValue") or 1) / 2
    masks: dict[MaskKind, NDArray[np.uint8]] = defaultdict(lambda: np.zeros(size[::-1], np.uint8))
    for frame, index in zip(frames, slices, strict=True):
        number = int(frame.header.number("ReferencedSegmentNumber") or 0)
        kind, value = meanings.get(number, (None, 0))
        if kind:
            masks[kind][index][frame.pixels > threshold] = value or min(number, 255)
    exam.masks += [IncomingMask(kind, Volume(voxels, grid)) for kind, voxels in masks.items()]
    if unknown := [str(number) for number, (kind, _) in meanings.items() if kind is None]:
        exam.report(Level.NOTE, f"Left out segment {', '.join(unknown)}: not a lesion, the gland, PZ or TZ.")


def _meaning(segment: Dataset) -> tuple[MaskKind | None, int]:
    """The kind of mask, and its value there: 0 stands for the segment's own number."""
    coded = [item.get("CodeMeaning", "") for item in segment.get("SegmentedPropertyTypeCodeSequence", ())]
    # Together, since some tools code every segment as the prostate and say what it is in the label.
    names = " ".join(map(str, (*coded, segment.get("SegmentLabel", "")))).lower().replace("_", " ")
    for pattern, kind, value in _MEANINGS:
        if re.search(rf"(?<!ab)(?:{pattern})", names):
            return kind, value
    return None, 0
