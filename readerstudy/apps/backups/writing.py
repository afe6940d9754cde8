"""Making a backup while people go on working."""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

import readerstudy
from readerstudy.apps.audit.models import Head
from readerstudy.apps.backups import archive, databases, sealing
from readerstudy.apps.cases.models import StoredVolume
from readerstudy.apps.cases.services import require_known_key
from readerstudy.apps.files import names_under
from readerstudy.apps.jobs.models import Download
from readerstudy.apps.jobs.progress import part
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.predictions.models import TrainedModel
from readerstudy.errors import InputError


def write_backup(path: Path, passphrase: str, progress: Progress) -> Head:
    """Returns the end of the audit trail in it. The file appears whole or not at all."""
    if path.exists():
        raise InputError(f"{path} exists. Give a new name: a backup never replaces a file.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".unfinished-backup-") as scratch:
        draft = Path(scratch, "draft")
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w") as out:
            if passphrase:
                require_known_key()
                out.writestr(archive.SEALED_KEY, sealing.sealed(settings.PSEUDONYM_KEY, passphrase))
            # Rows first: a file is written before its row, so each row's file is there by now.
            with databases.snapshot(Path(scratch, archive.DATABASE), part(progress, 0, 0.3)):
                head = Head.objects.using(databases.COPY).first() or Head()
                needed = set(_named_by_rows())
            out.write(
                Path(scratch, archive.DATABASE), archive.DATABASE, zipfile.ZIP_DEFLATED, compresslevel=1
            )
            if missing := needed - _copy_files(out, part(progress, 0.3, 1)):
                raise InputError(
                    f"{len(missing):,} stored file(s) are missing, such as {min(missing)}. If a patient or a "
                    "model was deleted meanwhile, run the backup again."
                )
            manifest = {
                "format_version": archive.FORMAT_VERSION,
                "software_version": readerstudy.__version__,
                "made_at": timezone.now().isoformat(),
            }
            out.writestr(archive.MANIFEST, json.dumps(manifest, indent=2))
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.rename(path)
    return head


def _named_by_rows() -> Iterator[str]:
    for model in apps.get_models():
        if issubclass(model, StoredVolume):
            yield from model._base_manager.using(databases.COPY).values_list("file", flat=True)
    bundles = TrainedModel.objects.using(databases.COPY).exclude(bundle="").values_list("bundle", flat=True)
    yield from (f"{bundle}/manifest.json" for bundle in bundles)


def _copy_files(out: zipfile.ZipFile, progress: Progress) -> set[str]:
    """They are compressed already."""
    names = [name for name in names_under(default_storage) if not name.startswith(f"{Download.FOLDER}/")]
    copied = set()
    for done, name in enumerate(names):
        progress(done / len(names), "Copying the images and models")
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as file,
            out.open(archive.FILES + name, "w", force_zip64=True) as entry,
        ):
            shutil.copyfileobj(file, entry)
            copied.add(name)
    return copied
