"""Folders in a storage. A bucket has only names, so these never ask whether a folder exists."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from posixpath import join

from django.core.files.storage import Storage

_DISK_FULL = "The server's disk is full. Nothing was lost: free some space and try again."
_POSTGRESQL_DISK_FULL = "53100"


def names_under(storage: Storage, folder: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = storage.listdir(folder)
        yield from (join(folder, name) for name in files)
        for name in folders:
            yield from names_under(storage, join(folder, name))


def delete_folder(storage: Storage, folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = storage.listdir(folder)
        for name in folders:
            delete_folder(storage, join(folder, name))
        for name in files:
            storage.delete(join(folder, name))
    storage.delete(folder)


def storage_fault(error: BaseException | None) -> str | None:
    """What to tell a user, if the error or one behind it says that data could not be stored or fetched."""
    while error:
        if isinstance(error, OSError) and error.errno == errno.EREMOTE:
            return error.strerror
        if (
            getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
            or getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
            or getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
        ):
            return _DISK_FULL
        error = error.__cause__ or error.__context__
    return None
