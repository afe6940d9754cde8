"""The names of NIfTI, MHA and MHD files, which say whose and what they are."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from readerstudy.imaging.problems import Unusable
from readerstudy.imaging.roles import MaskKind, Role

SUFFIXES = (".nii.gz", ".nii", ".mha", ".mhd")
DATA_SUFFIXES = (".raw", ".zraw")
ENDINGS: dict[str, Role | MaskKind] = {
    "t2w": Role.T2_AXIAL,
    "t2": Role.T2_AXIAL,
    "sag": Role.T2_SAGITTAL,
    "cor": Role.T2_CORONAL,
    "adc": Role.ADC,
    "hbv": Role.DWI,
    "dwi": Role.DWI,
    "ktrans": Role.KTRANS,
    "lesion": MaskKind.LESION,
    "gland": MaskKind.GLAND,
    "zones": MaskKind.ZONES,
    "urine": MaskKind.URINE,
}
_PICAI_EXAM = re.compile(r"(\d{5})_(\d{7})")
_DICOM_EXAM = re.compile(r"(.+)_([12](?:\.\d+){2,})")
_PICAI_MASK_FOLDERS = {
    "cspca_lesion_delineations": MaskKind.LESION,
    "whole_gland": MaskKind.GLAND,
    "zonal_pz_tz": MaskKind.ZONES,
}


@dataclass(frozen=True)
class ImageName:
    hospital_number: str
    exam_id: str | None
    content: Role | MaskKind


def parse_name(name: str) -> ImageName:
    path = PurePosixPath(name.lower())
    stem = next(path.name.removesuffix(suffix) for suffix in SUFFIXES if path.name.endswith(suffix))
    ending = re.fullmatch(rf"(.+)[-_]({'|'.join(ENDINGS)})", stem)
    kinds = [_PICAI_MASK_FOLDERS[part] for part in path.parts if part in _PICAI_MASK_FOLDERS]
    if not (ending or kinds):
        raise Unusable(
            "has a name that does not say whose and what it is. Name it as the hospital number, "
            f"an underscore and one of {', '.join(ENDINGS)}"
        )
    owner, content = (ending[1], ENDINGS[ending[2]]) if ending else (stem, kinds[0])
    exam = _PICAI_EXAM.fullmatch(owner) or _DICOM_EXAM.fullmatch(owner)
    return ImageName(exam[1], exam[2], content) if exam else ImageName(owner, None, content)
