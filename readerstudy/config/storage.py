import os
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage


class DurableStorage(FileSystemStorage):
    """Has a file on disk before the row that names it is committed, so a power cut cannot part them."""

    def save(self, name: str | None, content: Any, max_length: int | None = None) -> str:
        name = super().save(name, content, max_length)
        with Path(self.path(name)).open("r+b") as file:
            os.fsync(file.fileno())
        return name
