"""Where uploads wait, identifiers and all, under names that say nothing. Nothing stays after its import."""

import json
import shutil
import time
import uuid
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler

from readerstudy.apps.intake.models import Upload
from readerstudy.imaging.sources import Source

EXPIRY_S = 6 * 60 * 60
_NAMES = "names.jsonl"


class NamelessUploadHandler(TemporaryFileUploadHandler):
    """Django's own ends the temporary file's name with all that follows a dot in the sender's."""

    def new_file(self, field_name: str, file_name: str, *args: Any, **kwargs: Any) -> None:
        super().new_file(field_name, "upload", *args, **kwargs)
        self.file.name = file_name


def folder(upload: Upload) -> Path:
    return Path(settings.QUARANTINE, upload.folder_name)


def path_of(file: TemporaryUploadedFile) -> Path:
    return Path(file.temporary_file_path())


def admit(upload: Upload, files: Iterable[tuple[int, str, TemporaryUploadedFile]]) -> None:
    """files: each with the number of its source and the name that the sender gave it."""
    folder(upload).mkdir(exist_ok=True)
    with (folder(upload) / _NAMES).open("a") as names:
        for number, name, file in files:
            stored_as = uuid.uuid4().hex
            path_of(file).rename(folder(upload) / stored_as)
            names.write(json.dumps([number, stored_as, name]) + "\n")


def sources(upload: Upload) -> list[Source]:
    with (folder(upload) / _NAMES).open() as names:
        entries = [json.loads(line) for line in names]
    return [Source(number, folder(upload) / stored_as, name) for number, stored_as, name in entries]


def delete(upload: Upload) -> None:
    _delete(folder(upload))


def delete_expired(in_use: Collection[str]) -> None:
    """What a broken connection or a killed process left behind."""
    for path in Path(settings.QUARANTINE).iterdir():
        with suppress(FileNotFoundError):
            if path.name not in in_use and time.time() - path.stat().st_mtime > EXPIRY_S:
                _delete(path)


def _delete(path: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
