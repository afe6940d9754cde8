"""Small exams, written with pydicom alone, whose every attribute a test can change."""

import zipfile
from itertools import count

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

T2 = {"ScanningSequence": "SE", "RepetitionTime": 5000, "EchoTime": 100}
DWI = {"ScanningSequence": "EP", "ImageType": ["DERIVED", "PRIMARY", "DIFFUSION", "TRACEW"]}
ADC = {"ScanningSequence": "EP", "ImageType": ["DERIVED", "PRIMARY", "DIFFUSION", "ADC"]}
DCE = {"ScanningSequence": "GR", "RepetitionTime": 4, "EchoTime": 1.5, "FlipAngle": 12}
# Every series below covers L 10 to 40, P 20 to 50 and S 0 to 12.
INSIDE = "25 35 6"

_seeds = count()


def series(patient="123", number=1, study="1", slices=5, voxels=None, seed=None, **attributes):
    if voxels is None:
        voxels = np.random.default_rng(next(_seeds) if seed is None else seed).integers(
            0, 3000, (slices, 16, 16)
        )
    header = {
        "SOPClassUID": MRImageStorage,
        "Modality": "MR",
        "PatientID": patient,
        "StudyInstanceUID": generate_uid(entropy_srcs=[patient, study]),
        "SeriesInstanceUID": generate_uid(entropy_srcs=[patient, study, str(number)]),
        "SeriesNumber": number,
        "StudyDate": "20200304",
        "ImageType": ["ORIGINAL", "PRIMARY", "M"],
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "PixelSpacing": [2, 2],
        "SliceThickness": 3,
        "Rows": voxels.shape[1],
        "Columns": voxels.shape[2],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 0,
    }
    images = []
    for index, pixels in enumerate(voxels):
        image = Dataset()
        image.file_meta = FileMetaDataset()
        image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        own = {"SOPInstanceUID": generate_uid(), "ImagePositionPatient": [10, 20, 3 * index]}
        for keyword, value in (header | own | attributes).items():
            setattr(image, keyword, value)
        image.add_new("PixelData", "OW", pixels.astype("<u2").tobytes())
        images.append(image)
    return images


def exam(patient="123", **attributes):
    return [
        *series(patient, 1, **T2 | attributes),
        *series(patient, 2, **ADC | attributes),
        *series(patient, 3, DiffusionBValue=1400, **DWI | attributes),
    ]


def write(images, folder):
    """In an order that says nothing of position, and with no extension."""
    folder.mkdir(parents=True, exist_ok=True)
    start = len(list(folder.iterdir()))
    for name, image in zip(np.random.default_rng(0).permutation(len(images)), images, strict=True):
        image.save_as(folder / f"IM{start + name}", enforce_file_format=True)
    return folder


def zipped(folder):
    path = folder.with_name(folder.name + ".zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder.parent))
    return path
