"""NIfTI, MHA and MHD volumes, in and out."""

import gzip
import re
import tempfile
import zlib
from collections.abc import Mapping
from math import prod
from pathlib import Path, PurePosixPath

import numpy as np
import SimpleITK as sitk

from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.image_names import SUFFIXES
from readerstudy.imaging.limits import require_modest_size
from readerstudy.imaging.problems import Unusable
from readerstudy.imaging.roles import MaskKind, Role
from readerstudy.imaging.sources import Files, Member

# Its warnings quote headers, which may hold identifiers.
sitk.ProcessObject.SetGlobalWarningDisplay(False)

# Where columns, rows and slices run in a scanner's DICOM. NIfTI converters often flip the rows.
_AXES = {Role.T2_SAGITTAL: "PIR", Role.T2_CORONAL: "LIP"}
_DATA_FILE = re.compile(rb"^[ \t]*ElementDataFile[ \t]*[=:][ \t]*(.*?)[ \t\r]*(\n|\Z)", re.MULTILINE)


def read_volume(
    member: Member, content: Role | MaskKind, files: Files, data_files: Mapping[str, Member]
) -> Volume:
    """data_files: the upload's raw files, by name in lower case."""
    suffix = next(suffix for suffix in SUFFIXES if member.name.lower().endswith(suffix))
    data = files.read(member)
    if suffix in (".mha", ".mhd"):
        data, suffix = _self_contained(data, member, files, data_files), ".mha"
    with tempfile.TemporaryDirectory(dir=files.scratch) as folder:
        path = Path(folder, f"volume{suffix}")
        path.write_bytes(data)
        image = read_image(path)
    if image.HasMetaDataKey("qform_code") and {image.GetMetaData(f"{f}form_code") for f in "qs"} == {"0"}:
        raise Unusable("does not say how it lies in the patient. Save it again with its qform or sform")
    image = sitk.DICOMOrient(image, _AXES.get(content, "LPS") if isinstance(content, Role) else "LPS")
    voxels, grid = sitk.GetArrayFromImage(image), grid_of(image)
    if isinstance(content, MaskKind):
        if not np.array_equal(labels := np.nan_to_num(voxels).clip(0, 255).astype(np.uint8), voxels):
            raise Unusable("is a mask with values other than whole numbers from 0 to 255")
        return Volume(labels, grid)
    # Browsers have no use for 64-bit integers, and maps mark what was not fitted as NaN.
    is_wide_integer = voxels.dtype.kind in "iu" and voxels.itemsize == 8
    return Volume(
        voxels.astype(float) if is_wide_integer else np.nan_to_num(voxels, posinf=0, neginf=0), grid
    )


def _self_contained(data: bytes, member: Member, files: Files, data_files: Mapping[str, Member]) -> bytes:
    """Puts the voxels in the header's file, since ITK would follow any path that a header names."""
    pointer = _DATA_FILE.search(data)
    if pointer is None or b"ElementDataFile" in data[: pointer.start()]:
        raise Unusable("is truncated or malformed")
    if pointer[1].upper() == b"LOCAL":
        return data
    name = PurePosixPath(member.name).parent / pointer[1].decode(errors="replace")
    if (data_file := data_files.get(str(name).lower())) is None:
        raise Unusable("lacks its data file. Send the .raw or .zraw together with the .mhd")
    return data[: pointer.start()] + b"ElementDataFile = LOCAL\n" + files.read(data_file)


def read_image(path: Path) -> sitk.Image:
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
        if reader.GetDimension() != 3 or reader.GetNumberOfComponents() != 1:
            raise Unusable("is not a single three-dimensional volume")
        require_modest_size(*reader.GetSize())
        if reader.HasMetaDataKey("vox_offset"):
            _require_whole_nifti(path, reader)
        return reader.Execute()
    except (RuntimeError, EOFError, gzip.BadGzipFile, zlib.error):
        raise Unusable("is truncated or malformed") from None


def _require_whole_nifti(path: Path, reader: sitk.ImageFileReader) -> None:
    """ITK fills what a NIfTI file lacks with zeros, and says nothing."""
    start, bits = (int(float(reader.GetMetaData(key))) for key in ("vox_offset", "bitpix"))
    end = start + prod(reader.GetSize()) * bits // 8
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        file.seek(end - 1)
        if not file.read(1):
            raise EOFError


def grid_of(image: sitk.Image) -> Grid:
    steps = np.reshape(image.GetDirection(), (3, 3)).T * np.array(image.GetSpacing())[:, None]
    return Grid.from_steps(image.GetSize(), image.GetOrigin(), steps)


def placed(image: sitk.Image, grid: Grid) -> sitk.Image:
    image.SetOrigin(grid.position_lps_mm((0, 0, 0)).tolist())
    image.SetSpacing(grid.spacing_mm.tolist())
    image.SetDirection(grid.directions.T.ravel().tolist())
    return image


def write_volume(volume: Volume, path: Path) -> None:
    """The stored values, in the format that the name's ending asks for."""
    image = placed(sitk.GetImageFromArray(volume.voxels), volume.grid)
    sitk.WriteImage(image, path, useCompression=True, compressionLevel=1)
