"""A phantom exam as the files that a hospital would send: classic MR DICOM, and Ktrans as MetaImage."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import UID, ExplicitVRLittleEndian, MRImageStorage, generate_uid

from readerstudy.imaging.geometry import FloatArray
from readerstudy.imaging.image_files import write_volume
from readerstudy.imaging.roles import Role
from readerstudy.simulation.cohort import PhantomPatient
from readerstudy.simulation.scanner import FOR_READING, Protocol, Series, scan

_START = datetime(2020, 1, 1, 9)
_SERIES_GAP = timedelta(minutes=4)

_T2 = {
    "ImageType": ["ORIGINAL", "PRIMARY", "M", "NORM"],
    "ScanningSequence": "SE",
    "SequenceVariant": ["SK", "SP"],
    "MRAcquisitionType": "2D",
    "RepetitionTime": 5600,
    "EchoTime": 104,
    "EchoTrainLength": 25,
    "FlipAngle": 160,
}
_DIFFUSION = _T2 | {
    "ScanningSequence": "EP",
    "ScanOptions": "FS",
    "RepetitionTime": 2700,
    "EchoTime": 63,
    "EchoTrainLength": 1,
    "FlipAngle": 90,
}
_ACQUISITIONS: dict[Role, dict[str, Any]] = {
    Role.T2_AXIAL: _T2,
    Role.T2_SAGITTAL: _T2,
    Role.T2_CORONAL: _T2,
    Role.DWI: _DIFFUSION | {"ImageType": ["DERIVED", "PRIMARY", "DIFFUSION", "TRACEW"]},
    Role.ADC: _DIFFUSION | {"ImageType": ["DERIVED", "PRIMARY", "DIFFUSION", "ADC"]},
    Role.DCE: {
        "ImageType": ["ORIGINAL", "PRIMARY", "M"],
        "ScanningSequence": "GR",
        "SequenceVariant": "SP",
        "MRAcquisitionType": "3D",
        "RepetitionTime": 3.9,
        "EchoTime": 1.4,
        "EchoTrainLength": 1,
        "FlipAngle": 14,
        "ContrastBolusAgent": "Simulated",
    },
}


def write_exam(patient: PhantomPatient, folder: Path, protocol: Protocol = FOR_READING) -> Path:
    """Scan the patient into a new folder, named for them, inside `folder`. Returns the new folder."""
    exam_folder = folder / patient.patient_id
    exam_folder.mkdir(parents=True, exist_ok=True)
    all_series = scan(patient, protocol)
    for number, series in enumerate(all_series, start=1):
        if series.role is Role.KTRANS:
            write_volume(series.volumes[0], exam_folder / f"{patient.patient_id}-Ktrans.mha")
            continue
        first_of_role = [other.role for other in all_series].index(series.role)
        acquired = _START + first_of_role * _SERIES_GAP + timedelta(seconds=series.delay_s)
        _write_series(_series_header(patient, series, number, acquired), series, exam_folder)
    return exam_folder


def _uid(patient: PhantomPatient, name: str) -> UID:
    return generate_uid(entropy_srcs=[f"{patient.seed} {patient.patient_id} {name}"])


def _decimals(values: FloatArray) -> list[str]:
    """A decimal string holds 16 characters at most."""
    return [f"{value:.8f}" for value in np.ravel(values)]


def _series_header(patient: PhantomPatient, series: Series, number: int, acquired: datetime) -> Dataset:
    grid = series.volumes[0].grid
    column_mm, row_mm, slice_mm = _decimals(grid.spacing_mm)
    attributes = {
        "SOPClassUID": MRImageStorage,
        "Modality": "MR",
        "Manufacturer": "ReaderStudy simulation",
        "QualityControlSubject": "YES",
        "PatientID": patient.patient_id,
        "PatientName": "",
        "PatientBirthDate": "",
        "PatientSex": "M",
        "PatientPosition": "FFS",
        "BodyPartExamined": "PROSTATE",
        "ReferringPhysicianName": "",
        "AccessionNumber": "",
        "StudyID": "1",
        "StudyDescription": "Simulated prostate MRI",
        "StudyInstanceUID": _uid(patient, "study"),
        "StudyDate": f"{_START:%Y%m%d}",
        "StudyTime": f"{_START:%H%M%S}",
        "FrameOfReferenceUID": _uid(patient, "frame"),
        "PositionReferenceIndicator": "",
        "SeriesInstanceUID": _uid(patient, f"series {number}"),
        "SeriesNumber": number,
        "SeriesDescription": f"Simulated {series.role.label}",
        "AcquisitionDate": f"{acquired:%Y%m%d}",
        "AcquisitionTime": f"{acquired:%H%M%S}",
        "MagneticFieldStrength": 3,
        "ScanOptions": "",
        "ImageOrientationPatient": _decimals(grid.directions[:2]),
        "PixelSpacing": [row_mm, column_mm],
        "SliceThickness": slice_mm,
        "Columns": grid.size[0],
        "Rows": grid.size[1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 12,
        "HighBit": 11,
        "PixelRepresentation": 0,
    }
    header = Dataset()
    for keyword, value in (attributes | _ACQUISITIONS[series.role]).items():
        setattr(header, keyword, value)
    header.file_meta = FileMetaDataset()
    header.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return header


def _write_series(image: Dataset, series: Series, folder: Path) -> None:
    for position, volume in enumerate(series.volumes):
        if series.b_values:
            image.DiffusionBValue = float(series.b_values[position])
        for index, pixels in enumerate(volume.voxels):
            number = position * len(volume.voxels) + index + 1
            image.InstanceNumber = number
            image.SOPInstanceUID = generate_uid(entropy_srcs=[f"{image.SeriesInstanceUID} {number}"])
            image.ImagePositionPatient = _decimals(volume.grid.position_lps_mm((0, 0, index)))
            image.add_new("PixelData", "OW", pixels.astype("<u2").tobytes())
            image.save_as(folder / f"{image.SeriesNumber:02d}-{number:03d}.dcm", enforce_file_format=True)
