"""A series' role, from its acquisition. Its description settles only what that leaves open."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydicom.uid import SegmentationStorage

from readerstudy.imaging.dicom.acquisition import Acquisition
from readerstudy.imaging.dicom.files import IMAGE_CLASSES
from readerstudy.imaging.dicom.header import Header
from readerstudy.imaging.roles import Role

# Exports state the role, so that a coordinator's corrections travel with them.
PRIVATE_GROUP, PRIVATE_CREATOR = 0x0071, "ReaderStudy 1"
ROLE_OFFSET, PREFERRED_OFFSET = 0x01, 0x02

_PICTURES = {"SCREEN SAVE", "SCREENSAVE", "PROJECTION IMAGE", "CSA REPORT", "MIP"}
_OTHER_MAPS = {"FA", "EXP", "EADC", "TENSOR", "TENSOR_B0", "COLFA", "DIFFUSION_ANISO", "DIFFUSION_ATTNTD"}
_NOT_MAGNITUDE = {"P", "PHASE", "R", "REAL", "I", "IMAGINARY", "SUB", "SUBTRACTION"}
_MAX_SLICE_THICKNESS_MM = 6.5
_MAX_DCE_PIXEL_MM = 3


def is_segmentation(header: Header) -> bool:
    return header.text("SOPClassUID") == SegmentationStorage


def reason_to_drop(header: Header) -> str | None:
    """What the file is, if its series must not be kept: it may show text, or it is no volume."""
    image_type = set(header.words("ImageType"))
    if header.words("BurnedInAnnotation") == ("YES",):
        return "declares burned-in text"
    if is_segmentation(header):
        return None
    if header.text("SOPClassUID") not in IMAGE_CLASSES:
        return "is a screenshot, a report or another object that is no MR image"
    if image_type & _PICTURES or header.number("SamplesPerPixel") != 1:
        return "is a screenshot or a rendering"
    if "MOSAIC" in image_type:
        return "is a mosaic of single diffusion directions"
    return None


def is_localizer(header: Header, acquisition: Acquisition) -> bool:
    thickness_mm = 0 if stated_role(header) else header.number("SliceThickness") or 0
    return "LOCALIZER" in acquisition.image_type or (
        thickness_mm > _MAX_SLICE_THICKNESS_MM and not acquisition.is_diffusion
    )


def was_never_a_volume(headers: Sequence[Header], role: Role) -> bool:
    """For frames that do not stack: a thin-sliced localizer, or a bolus timed on one slice, is no damage."""
    planes = Counter(map(_t2_plane, headers))
    is_one_slice = len({header.numbers("ImagePositionPatient") for header in headers} - {()}) == 1
    # Not just any second plane: a reformatted T2 may come with one picture of where its slices lie.
    is_survey = len(planes) == 3 or max(planes.values()) <= 2 / 3 * len(headers)
    return is_survey or (role is Role.DCE and is_one_slice)


def stated_role(header: Header) -> Role | None:
    stated = header.private(PRIVATE_GROUP, PRIVATE_CREATOR, ROLE_OFFSET)
    return next((role for role in Role if stated == (role.value,)), None)


def is_stated_preferred(header: Header) -> bool:
    return header.private(PRIVATE_GROUP, PRIVATE_CREATOR, PREFERRED_OFFSET) == ("YES",)


def recognise(header: Header, acquisition: Acquisition) -> Role:
    """DCE here means a series that could be a phase of one; only the whole exam shows whether it is."""
    kinds = acquisition.image_type
    hints = _described(header) if "DERIVED" in kinds else set()
    if stated := stated_role(header):
        return stated
    if kinds & (_OTHER_MAPS | _NOT_MAGNITUDE):
        return Role.OTHER
    if "ADC" in kinds:
        return Role.ADC
    if "TRACEW" in kinds:
        return Role.DWI
    if "KTRANS" in kinds or "ktrans" in hints or {"k", "trans"} <= hints:
        return Role.KTRANS
    if hints & {"eadc", "exponential"}:
        return Role.OTHER
    if _says_adc(hints):
        return Role.ADC
    if acquisition.is_diffusion:
        return Role.DWI
    echo_ms, repetition_ms = acquisition.echo_ms or 0, acquisition.repetition_ms or 0
    if not acquisition.is_gradient_echo and echo_ms >= 60 and repetition_ms >= 1000:
        return _t2_plane(header)
    is_fine = max(header.numbers("PixelSpacing"), default=0) <= _MAX_DCE_PIXEL_MM
    return Role.DCE if acquisition.is_gradient_echo and echo_ms < 10 and is_fine else Role.OTHER


def may_be_adc(header: Header, acquisition: Acquisition) -> bool:
    """For a series taken as DWI: GE marks its ADC maps and its computed DWI alike."""
    kinds = acquisition.image_type
    is_unspecific = "DERIVED" in kinds and "DIFFUSION" not in kinds
    return "TRACEW" not in kinds and (is_unspecific or _says_adc(_described(header)))


def _described(header: Header) -> set[str]:
    return set(re.findall("[a-z]+", header.text("SeriesDescription").lower()))


def _says_adc(words: set[str]) -> bool:
    return bool(words & {"adc", "dadc"}) or {"apparent", "diffusion"} <= words


def _t2_plane(header: Header) -> Role:
    orientation = header.numbers("ImageOrientationPatient")
    if len(orientation) != 6:
        return Role.T2_AXIAL
    normal = np.cross(orientation[:3], orientation[3:])
    return (Role.T2_SAGITTAL, Role.T2_CORONAL, Role.T2_AXIAL)[np.abs(normal).argmax()]
