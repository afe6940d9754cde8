"""One DICOM file: whose it is, and its frames."""

import io
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray
from pydicom import Dataset, dcmread, uid
from pydicom.filereader import read_partial
from pydicom.pixels import get_decoder

from readerstudy.imaging.dicom.header import Conversions, Header, frame_headers
from readerstudy.imaging.limits import require_modest_size
from readerstudy.imaging.problems import Unusable

IMAGE_CLASSES = {
    uid.MRImageStorage,
    uid.EnhancedMRImageStorage,
    uid.LegacyConvertedEnhancedMRImageStorage,
    uid.ParametricMapStorage,
}
_PATIENT_ID = 0x00100020
_PIXEL_DATA = (0x7FE00010, 0x7FE00008, 0x7FE00009)


@dataclass(frozen=True)
class Frame:
    header: Header
    pixels: NDArray[Any]


@dataclass(frozen=True)
class DicomFile:
    dataset: Dataset
    headers: list[Header]
    """One for each frame."""

    @property
    def header(self) -> Header:
        return self.headers[0]

    def frames(self) -> list[Frame]:
        columns, rows, count = (
            int(self.header.number(k) or 1) for k in ("Columns", "Rows", "NumberOfFrames")
        )
        require_modest_size(columns, rows, count)
        if count != len(self.headers):
            raise Unusable("does not give the position of each frame")
        try:
            decoder = get_decoder(self.dataset.file_meta.TransferSyntaxUID)
            pixels = decoder.as_array(self.dataset)[0].reshape(count, rows, columns)
        except Exception:  # Each codec raises its own kinds.
            raise Unusable("has a truncated or undecodable frame") from None
        return [Frame(header, frame) for header, frame in zip(self.headers, pixels, strict=True)]


def is_dicom(start: bytes) -> bool:
    return start[128:132] == b"DICM"


def hospital_number(start: bytes) -> str | None:
    """From the first bytes of a file. None if they end too soon to tell."""
    passed = False

    def is_past(tag: int, *_: object) -> bool:
        nonlocal passed
        passed = int(tag) > _PATIENT_ID
        return passed

    try:
        dataset = read_partial(io.BytesIO(start), is_past)
        return str(dataset.get("PatientID") or "").strip() if passed else None
    except Exception:  # pydicom raises many kinds on a malformed file.
        return None


def parse(content: bytes, conversions: Conversions) -> DicomFile:
    try:
        dataset = dcmread(io.BytesIO(content))
        file = DicomFile(dataset, frame_headers(dataset, conversions))
    except Exception:  # As above.
        raise Unusable("is truncated or malformed") from None
    # pydicom reads a file that was cut short without complaint: as empty, if its pixels are compressed.
    is_image = file.header.text("SOPClassUID") in IMAGE_CLASSES
    if not dataset or (is_image and not any(tag in dataset for tag in _PIXEL_DATA)):
        raise Unusable("is truncated: it ends before its pixels do")
    return file
