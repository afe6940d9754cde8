"""Where uploads wait, identifiers and all, under names that say nothing. Nothing stays after its import."""

import json
import shutil
import time
import uuid
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http import HttpRequest
from django.utils import timezone

from readerstudy.apps.files import delete_folder, names_under
from readerstudy.apps.intake import transit
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.jobs.registry import Progress
from readerstudy.errors import InputError
from readerstudy.imaging.sources import Source

EXPIRY = timedelta(hours=6)


class NamelessUploadHandler(TemporaryFileUploadHandler):
    """Django's own ends the temporary file's name with all that follows a dot in the sender's.

    It also leaves the file that was arriving when a request fails, until garbage is next collected.
    """

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self._closing = ExitStack()
        self._closing.callback(request.close)
        request.close = self._closing.close  # type: ignore[method-assign]

    def new_file(self, field_name: str, file_name: str, *args: Any, **kwargs: Any) -> None:
        # The check against forgery reads the body before any view has asked who is sending it.
        if getattr(self.request.user, "is_reader", True):  # type: ignore[union-attr]
            raise PermissionDenied
        super().new_file(field_name, "upload", *args, **kwargs)
        self.file.name = file_name
        self._closing.callback(self.file.close)


def folder(upload: Upload) -> Path:
    return Path(settings.QUARANTINE, upload.folder_name)


def path_of(file: TemporaryUploadedFile) -> Path:
    return Path(file.temporary_file_path())


def admit(upload: Upload, files: Iterable[tuple[int, str, TemporaryUploadedFile]]) -> None:
    """files: each with the number of its source and the name that the sender gave it."""
    # The row comes first, so that no file can be left without one that leads the sweep to it.
    upload.quarantined_at = timezone.now()
    upload.save()
    entries = [[number, transit.send(upload, uuid.uuid4().hex, file), name] for number, name, file in files]
    transit.send(upload, f"lists/{time.time_ns()}", ContentFile(json.dumps(entries).encode()))


def sources(upload: Upload, progress: Progress) -> list[Source]:
    lists = sorted(names_under(storages["quarantine"], f"{upload.folder_name}/lists"))
    entries = [entry for name in lists for entry in json.loads(transit.fetch(upload, name).read_bytes())]
    if not entries:
        raise InputError("The uploaded files are no longer on the server. Send them again.")
    found = []
    for count, (number, stored_as, name) in enumerate(entries, 1):
        progress(0, f"Fetching file {count:,} of {len(entries):,}")
        found.append(Source(number, transit.fetch(upload, stored_as), name))
    return found


def delete(upload: Upload) -> None:
    _delete(folder(upload))
    delete_folder(storages["quarantine"], upload.folder_name)
    Upload.objects.filter(pk=upload.pk).update(quarantined_at=None, transit_key="")


def delete_local_leftovers(ended: Collection[str], in_use: Collection[str]) -> None:
    """What a broken connection or a killed process left on this machine. Both take folders' names."""
    for path in Path(settings.QUARANTINE).iterdir():
        with suppress(FileNotFoundError):
            is_old = time.time() - path.stat().st_mtime > EXPIRY.total_seconds()
            if path.name in ended or (is_old and path.name not in in_use):
                _delete(path)


def _delete(path: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
