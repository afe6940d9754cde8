"""Where a training keeps what lets it go on: in the database for a job, in a folder for a command."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from readerstudy.apps.predictions.models import SiteComparison, TrainedModel


@dataclass(frozen=True)
class RowCheckpoints:
    owner: TrainedModel | SiteComparison

    def get(self, name: str) -> bytes | None:
        row = self.owner.checkpoints.filter(name=name).first()
        return bytes(row.content) if row else None

    def __setitem__(self, name: str, content: bytes) -> None:
        if not self.owner.checkpoints.filter(name=name).update(content=content):
            self.owner.checkpoints.create(name=name, content=content)


@dataclass(frozen=True)
class FolderCheckpoints:
    folder: Path

    def get(self, name: str) -> bytes | None:
        path = self.folder / name
        return path.read_bytes() if path.exists() else None

    def __setitem__(self, name: str, content: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / "partial"
        partial.write_bytes(content)
        partial.replace(self.folder / name)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
