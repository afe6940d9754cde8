"""The account of an import. It is stored, so no message quotes a file's name or content."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any


class Level(StrEnum):
    ERROR = "error"
    """Something was refused."""
    WARNING = "warning"
    """It was imported, and someone should look at it."""
    NOTE = "note"


@dataclass(frozen=True)
class Problem:
    level: Level
    message: str
    pseudonym: str = ""
    source: int | None = None
    """Which of the files or folders given it concerns, from 1. Only the sender can put a name to that."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Unusable(Exception):
    """An image or a series cannot be imported. The message finishes a sentence about it."""
