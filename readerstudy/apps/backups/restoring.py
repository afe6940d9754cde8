"""Putting a backup in place. Until its rows are committed, what was there is untouched."""

import json
import os
import tempfile
import zipfile
import zlib
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from readerstudy.apps.audit import trail
from readerstudy.apps.backups import archive, databases, sealing
from readerstudy.apps.cases.models import KeyDigest
from readerstudy.apps.files import names_under
from readerstudy.apps.intake import quarantine
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.jobs.progress import part
from readerstudy.apps.jobs.registry import Progress
from readerstudy.errors import InputError
from readerstudy.imaging.pseudonyms import Pseudonymiser


def restore(path: Path, passphrase: str, replace: bool, progress: Progress) -> bool:
    """Returns whether the installation now has the key that the backup's patients were named with."""
    if trail.current_head().length and not replace:
        raise InputError(
            "This installation has data. Restore into an empty one, or add --replace to lose all that it has."
        )
    try:
        with zipfile.ZipFile(path) as backup, tempfile.TemporaryDirectory(dir=settings.HOME) as scratch:
            _require_readable(backup)
            key = _key_in(backup, passphrase) or settings.PSEUDONYM_KEY
            digest = Pseudonymiser(key).key_digest()
            progress(0, "Unpacking the database")
            with databases.opened(Path(backup.extract(archive.DATABASE, scratch))) as copy:
                has_key = not KeyDigest.objects.using(databases.COPY).exclude(digest=digest).exists()
                KeyDigest.objects.using(databases.COPY).update(digest=digest)
                strangers = _add_files(backup, part(progress, 0, 0.5))
                for upload in Upload.objects.filter(quarantined_at__isnull=False):
                    quarantine.delete(upload)
                databases.replace_rows(copy, connection, part(progress, 0.5, 1))
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a backup, or is damaged ({error}). No data were changed.") from None
    if key != settings.PSEUDONYM_KEY:
        (settings.HOME / "secrets" / "pseudonym_key").write_text(key)
    # A bucket that an empty database was pointed at may be another installation's.
    for name in strangers if replace else ():
        default_storage.delete(name)
    return has_key


def _require_readable(backup: zipfile.ZipFile) -> None:
    if not {archive.MANIFEST, archive.DATABASE} <= set(backup.namelist()):
        raise zipfile.BadZipFile("it holds no database")
    if json.loads(backup.read(archive.MANIFEST))["format_version"] > archive.FORMAT_VERSION:
        raise InputError("A later version of ReaderStudy made this backup. Install that version.")


def _key_in(backup: zipfile.ZipFile, passphrase: str) -> str | None:
    if not (passphrase and archive.SEALED_KEY in backup.namelist()):
        return None
    key = sealing.unsealed(backup.read(archive.SEALED_KEY), passphrase)
    if (os.environ.get("READERSTUDY_PSEUDONYM_KEY") or key) != key:
        raise InputError(
            "READERSTUDY_PSEUDONYM_KEY is not the backup's key. Restore without that variable, and then "
            "set it to what the home has in secrets/pseudonym_key."
        )
    return key


def _add_files(backup: zipfile.ZipFile, progress: Progress) -> set[str]:
    """Returns the stored files that the backup lacks."""
    present = set(names_under(default_storage))
    entries = {
        one.filename.removeprefix(archive.FILES): one
        for one in backup.infolist()
        if one.filename.startswith(archive.FILES)
    }
    for done, (name, entry) in enumerate(entries.items()):
        progress(done / len(entries), "Copying the images and models")
        # Names are random and files never change, so one of this name and size is the same file.
        if name in present and default_storage.size(name) == entry.file_size:
            continue
        content = ContentFile(backup.read(entry))
        default_storage.delete(name)
        default_storage.save(name, content)
    return present - entries.keys()
