"""A stored volume as DICOM again, built from nothing but what the import kept."""

import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.valuerep import format_number_as_ds

import readerstudy
from readerstudy.imaging.dicom.recognition import (
    PREFERRED_OFFSET,
    PRIVATE_CREATOR,
    PRIVATE_GROUP,
    ROLE_OFFSET,
)
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.incoming import IncomingSeries
from readerstudy.imaging.roles import Role

_NOON = time(12)
_IMAGE_TYPES = {
    Role.ADC: ["DIFFUSION", "ADC"],
    Role.DWI: ["DIFFUSION", "TRACEW"],
    Role.KTRANS: ["PERFUSION", "KTRANS"],
}
# Required to be present, and allowed to be empty.
_EMPTY = ("PatientBirthDate", "PatientSex", "ReferringPhysicianName", "AccessionNumber")
_EMPTY_IN_MR = ("ScanOptions", "MRAcquisitionType", "RepetitionTime", "EchoTime", "EchoTrainLength")


@dataclass(frozen=True)
class ExportedExam:
    pseudonym: str
    uid: str
    shifted_date: date | None
    age_years: int | None
    is_simulated: bool


def as_dicom(exam: ExportedExam, series: IncomingSeries) -> Iterator[Dataset]:
    """MR images, a slice each, or one parametric map for values that 16 bits cannot hold."""
    voxels = series.volume.voxels
    short = np.dtype("<i2" if voxels.dtype.kind == "i" or voxels.min() < 0 else "<u2")
    header = _shared_header(exam, series)
    if voxels.dtype.kind != "f" and np.array_equal(voxels.astype(short), voxels):
        yield from _mr_images(header, series, voxels.astype(short))
    else:
        yield _parametric_map(header, series, exam)


def _item(**attributes: Any) -> Dataset:
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def _code(value: str, scheme: str, meaning: str) -> list[Dataset]:
    return [_item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)]


def _decimals(values: ArrayLike) -> list[str]:
    return [format_number_as_ds(float(value)) for value in np.ravel(values)]


def _derived_uid(*sources: object) -> str:
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, repr(sources)).int}"


def _shared_header(exam: ExportedExam, series: IncomingSeries) -> dict[str, Any]:
    columns, rows, _ = series.volume.grid.size
    return dict.fromkeys(_EMPTY, "") | {
        "PatientID": exam.pseudonym,
        "PatientName": f"{exam.pseudonym}^",
        "PatientAge": f"{exam.age_years:03d}Y" if exam.age_years else "",
        "PatientIdentityRemoved": "YES",
        "DeidentificationMethod": "ReaderStudy allow-list; keyed pseudonyms; dates shifted",
        "LongitudinalTemporalInformationModified": "MODIFIED",
        "QualityControlSubject": "YES" if exam.is_simulated else "NO",
        "StudyDescription": "Simulated prostate MRI" if exam.is_simulated else "Prostate MRI",
        "StudyID": "1",
        "StudyInstanceUID": exam.uid,
        "StudyDate": exam.shifted_date or "",
        "StudyTime": _NOON,
        "FrameOfReferenceUID": _derived_uid(exam.uid, "frame of reference"),
        "PositionReferenceIndicator": "",
        "Modality": "MR",
        "BodyPartExamined": "PROSTATE",
        "Manufacturer": "",
        "SeriesInstanceUID": _derived_uid(exam.uid, series.uid),
        "SeriesNumber": series.number,
        "SeriesDescription": series.role.label,
        "Rows": rows,
        "Columns": columns,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
    }


def _file(attributes: Mapping[str, Any], series: IncomingSeries, instance: int) -> Dataset:
    dataset = _item(**attributes, InstanceNumber=instance)
    dataset.SOPInstanceUID = _derived_uid(dataset.SeriesInstanceUID, instance)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    block = dataset.private_block(PRIVATE_GROUP, PRIVATE_CREATOR, create=True)
    block.add_new(ROLE_OFFSET, "SH", series.role.value)
    block.add_new(PREFERRED_OFFSET, "CS", "YES" if series.is_preferred else "NO")
    return dataset


def _measures(volume: Volume) -> dict[str, Any]:
    column_mm, row_mm, slice_mm = _decimals(volume.grid.spacing_mm)
    return {"PixelSpacing": [row_mm, column_mm], "SliceThickness": slice_mm}


def _position(volume: Volume, index: int) -> list[str]:
    return _decimals(volume.grid.position_lps_mm((0, 0, index)))


def _acquisition(series: IncomingSeries) -> dict[str, Any]:
    timing = {}
    if series.time_s is not None:
        timing["AcquisitionTime"] = (
            datetime.combine(date.min, _NOON) + timedelta(seconds=series.time_s)
        ).time()
    return timing | ({} if series.b_value is None else {"DiffusionBValue": series.b_value})


def _mr_images(header: dict[str, Any], series: IncomingSeries, voxels: Any) -> Iterator[Dataset]:
    volume = series.volume
    shared = header | dict.fromkeys(_EMPTY_IN_MR, "") | _measures(volume) | _acquisition(series)
    shared |= {
        "SOPClassUID": uid.MRImageStorage,
        "ImageType": ["DERIVED", "SECONDARY", *_IMAGE_TYPES.get(series.role, ["OTHER"])],
        "ScanningSequence": "RM",
        "SequenceVariant": "NONE",
        "PatientPosition": "",
        "ImageOrientationPatient": _decimals(volume.grid.directions[:2]),
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": int(voxels.dtype.kind == "i"),
    } | series.attributes
    if shared["EchoTrainLength"] != "":
        shared["EchoTrainLength"] = int(shared["EchoTrainLength"])
    if "IR" in shared["ScanningSequence"]:
        shared["InversionTime"] = ""
    if (volume.slope, volume.intercept) != (1, 0):
        shared["RescaleSlope"], shared["RescaleIntercept"] = _decimals([volume.slope, volume.intercept])
        shared["RescaleType"] = "US"
    for index, pixels in enumerate(voxels):
        image = _file(shared | {"ImagePositionPatient": _position(volume, index)}, series, index + 1)
        image.add_new("PixelData", "OW", pixels.tobytes())
        yield image


def _parametric_map(header: dict[str, Any], series: IncomingSeries, exam: ExportedExam) -> Dataset:
    volume = series.volume
    is_single = np.array_equal(volume.voxels.astype("<f4"), volume.voxels) and volume.voxels.itemsize <= 4
    voxels = volume.voxels.astype("<f4" if is_single else "<f8")
    frame_type = ["DERIVED", "PRIMARY", "VOLUME", "QUANTITY"]
    organisation = _derived_uid(header["SeriesInstanceUID"], "dimensions")
    mapping = _item(
        LUTLabel="VALUES",
        LUTExplanation=series.role.label,
        MeasurementUnitsCodeSequence=_code("1", "UCUM", "no units"),
        DoubleFloatRealWorldValueFirstValueMapped=float(voxels.min()),
        DoubleFloatRealWorldValueLastValueMapped=float(voxels.max()),
        RealWorldValueSlope=volume.slope,
        RealWorldValueIntercept=volume.intercept,
    )
    shared_groups = _item(
        PixelMeasuresSequence=[_item(**_measures(volume))],
        PlaneOrientationSequence=[_item(ImageOrientationPatient=_decimals(volume.grid.directions[:2]))],
        PixelValueTransformationSequence=[_item(RescaleSlope=1, RescaleIntercept=0, RescaleType="US")],
        RealWorldValueMappingSequence=[mapping],
        ParametricMapFrameTypeSequence=[_item(FrameType=frame_type)],
    )
    frame_groups = [
        _item(
            PlanePositionSequence=[_item(ImagePositionPatient=_position(volume, index))],
            FrameContentSequence=[_item(DimensionIndexValues=index + 1)],
        )
        for index in range(len(voxels))
    ]
    dimension = _item(
        DimensionOrganizationUID=organisation,
        DimensionIndexPointer="ImagePositionPatient",
        FunctionalGroupPointer="PlanePositionSequence",
    )
    attributes = header | _acquisition(series)
    attributes |= {
        "SOPClassUID": uid.ParametricMapStorage,
        "SeriesNumber": series.number or 0,
        "ImageType": frame_type,
        "Manufacturer": "ReaderStudy",
        "ManufacturerModelName": "ReaderStudy",
        "DeviceSerialNumber": "1",
        "SoftwareVersions": readerstudy.__version__,
        "ContentDate": exam.shifted_date or date(2000, 1, 1),
        "ContentTime": _NOON,
        "ContentLabel": "MAP",
        "ContentDescription": series.role.label,
        "ContentCreatorName": "",
        "ContentQualification": "RESEARCH",
        "PresentationLUTShape": "IDENTITY",
        "LossyImageCompression": "00",
        "BurnedInAnnotation": "NO",
        "RecognizableVisualFeatures": "NO",
        "AcquisitionContextSequence": [],
        "DimensionOrganizationSequence": [_item(DimensionOrganizationUID=organisation)],
        "DimensionIndexSequence": [dimension],
        "NumberOfFrames": len(voxels),
        "SharedFunctionalGroupsSequence": [shared_groups],
        "PerFrameFunctionalGroupsSequence": frame_groups,
        "BitsAllocated": 8 * voxels.itemsize,
        "FloatPixelData" if is_single else "DoubleFloatPixelData": voxels.tobytes(),
    }
    return _file(attributes, series, 1)
