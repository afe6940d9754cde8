"""Volumes' files: a folder a patient, with random names."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from readerstudy.apps.cases.models import Patient, StoredVolume
from readerstudy.apps.files import delete_folder
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.packing import pack_slices

Row = TypeVar("Row", bound=StoredVolume)


class VolumeWriter:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient
        self.names: list[str] = []

    def write(self, row: Row, volume: Volume) -> Row:
        """Writes the file and describes it in `row`, which the caller saves."""
        slices = pack_slices(volume.voxels)
        row.file = f"{_folder(self._patient)}/{uuid.uuid4().hex}"
        self.names.append(row.file)
        default_storage.save(row.file, ContentFile(b"".join(slices)))
        row.slice_lengths = [len(packed) for packed in slices]
        row.size, row.affine = list(volume.grid.size), volume.grid.affine.tolist()
        row.dtype, row.slope, row.intercept = volume.voxels.dtype.name, volume.slope, volume.intercept
        return row


@contextmanager
def writing_volumes(patient: Patient) -> Iterator[VolumeWriter]:
    """If the block fails, the files that it wrote are removed."""
    writer = VolumeWriter(patient)
    try:
        yield writer
    except BaseException:
        for name in writer.names:
            default_storage.delete(name)
        raise


def delete_volumes(patient: Patient) -> None:
    """The whole folder, so also what an import that was killed left in it."""
    delete_folder(default_storage, _folder(patient))


def _folder(patient: Patient) -> str:
    return f"volumes/{patient.pseudonym}"
