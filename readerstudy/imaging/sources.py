"""The files in the folders and archives that a user gives. No name in an archive is ever a path on disk."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from readerstudy.errors import InputError
from readerstudy.imaging import limits
from readerstudy.imaging.problems import Unusable

# Indexes and desktop litter, which nobody means to import.
_SILENT_NAMES = {"dicomdir", "dirfile", ".ds_store", "thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Source:
    """A file or folder as it was given. An upload lies under a random name, so `name` is the sender's."""

    number: int
    path: Path
    name: str


@dataclass(frozen=True, slots=True)
class Member:
    source: int
    name: str
    size: int
    path: str
    entry: int | None = None
    """Its place in the archive at `path`, if it is in one."""


class Files:
    """Lists and reads members. Archives within archives are copied to `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._archive: zipfile.ZipFile | None = None
        self._count = self._bytes = 0

    def close(self) -> None:
        if self._archive:
            self._archive.close()
            self._archive = None

    def members(self, sources: Sequence[Source]) -> Iterator[Member]:
        for source in sources:
            for name, path in _files_under(source.name, source.path):
                yield from self._unpacked(_on_disk(source.number, name, path))

    def read(self, member: Member, length: int = -1) -> bytes:
        if length < 0 and member.size > limits.MAX_IMAGE_FILE_BYTES:
            raise Unusable(f"is larger than the limit of {limits.MAX_IMAGE_FILE_BYTES // limits.GB} GB")
        with self._open(member) as file:
            return file.read(member.size if length < 0 else length)

    def _unpacked(self, member: Member, depth: int = 0) -> Iterator[Member]:
        self._count_in(member)
        name = PurePosixPath(member.name.lower())
        if name.name in _SILENT_NAMES or name.name.startswith("._"):
            return
        entries = (
            self._entries(member) if name.suffix == ".zip" and depth < limits.MAX_ARCHIVE_DEPTH else None
        )
        if entries is None:
            yield member
        for inner in entries or ():
            yield from self._unpacked(inner, depth + 1)

    def _entries(self, member: Member) -> list[Member] | None:
        """None for an archive that cannot be opened, which then counts as a file like any other."""
        try:
            path = self._copied_out(member) if member.entry is not None else member.path
            entries = self._opened(path).infolist()
        except (Unusable, zipfile.BadZipFile, NotImplementedError, ValueError):
            return None
        return [
            Member(
                member.source, f"{member.name}/{one.filename}".replace("\\", "/"), one.file_size, path, place
            )
            for place, one in enumerate(entries)
            if not one.is_dir()
        ]

    def _copied_out(self, member: Member) -> str:
        with self._open(member) as inner, tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as copy:
            shutil.copyfileobj(inner, copy)
        return copy.name

    def _count_in(self, member: Member) -> None:
        self._count += 1
        self._bytes += member.size
        if self._count > limits.MAX_FILES:
            raise InputError(f"There are more than the limit of {limits.MAX_FILES:,} files. Import in parts.")
        if self._bytes > limits.MAX_UNPACKED_BYTES:
            limit = limits.MAX_UNPACKED_BYTES // limits.GB
            raise InputError(f"The files unpack to more than the limit of {limit} GB. Import in parts.")

    def _opened(self, path: str) -> zipfile.ZipFile:
        # One at a time, because a thousand exams may come as a thousand archives.
        if self._archive is None or self._archive.filename != path:
            self.close()
            self._archive = zipfile.ZipFile(path)
        return self._archive

    @contextmanager
    def _open(self, member: Member) -> Iterator[IO[bytes]]:
        if member.entry is None:
            with Path(member.path).open("rb") as file:
                yield file
            return
        archive = self._opened(member.path)
        described = archive.infolist()[member.entry]
        if described.flag_bits & 1:
            raise Unusable("is protected by a password")
        try:
            with archive.open(described) as entry:
                yield entry
        except NotImplementedError:
            raise Unusable("is compressed by a method other than the usual Deflate") from None
        except (zipfile.BadZipFile, zlib.error, EOFError):
            raise Unusable("is damaged inside its archive") from None


def _files_under(name: str, path: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[str, Path]]:
    """Not os.walk, which passes silently over linked folders and those that it may not read."""
    if path.is_file():
        yield name, path
    elif path.is_dir() and (folder := path.resolve()) not in above:
        for inner in sorted(path.iterdir()):
            yield from _files_under(f"{name}/{inner.name}", inner, (*above, folder))


def _on_disk(source: int, name: str, path: Path) -> Member:
    return Member(source, name, path.stat().st_size, str(path))
