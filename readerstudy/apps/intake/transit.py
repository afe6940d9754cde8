"""Taking an upload's files from the web server to a worker, which reads them in `settings.QUARANTINE`.

On one machine the storage called "quarantine" is that folder. A bucket may keep what is deleted, in old
versions or until it is compacted, so it gets the files encrypted, under a key that ends with the upload.
"""

import hashlib
from pathlib import Path
from typing import IO

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from django.conf import settings
from django.core.files import File
from django.core.files.storage import storages

from readerstudy.apps.intake.models import Upload

_CHUNK_BYTES = 2**20


def send(upload: Upload, name: str, file: File) -> str:
    """Returns the name to fetch it by."""
    name = f"{upload.folder_name}/{name}"
    if settings.BUCKET:
        _turn(upload, name, file)
    return storages["quarantine"].save(name, file)


def fetch(upload: Upload, name: str) -> Path:
    path = Path(settings.QUARANTINE, name)
    if settings.BUCKET:
        path.parent.mkdir(parents=True, exist_ok=True)
        storages["quarantine"].download(name, path)  # type: ignore[attr-defined]
        with path.open("r+b") as file:
            _turn(upload, name, file)
    return path


def _turn(upload: Upload, name: str, file: IO[bytes]) -> None:
    """Encrypts or decrypts in place: in counter mode those are the same."""
    key = hashlib.sha256(f"{upload.transit_key} {name}".encode()).digest()
    cipher = Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor()
    file.seek(0)
    while chunk := file.read(_CHUNK_BYTES):
        file.seek(-len(chunk), 1)
        file.write(cipher.update(chunk))
