"""The kinds of job. Each app declares its own in `tasks.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from django.utils.module_loading import autodiscover_modules

Progress = Callable[[float, str], None]
"""Takes the share done and what is under way. It raises if the job is to stop."""
Work = Callable[[int, Progress], None]
"""Takes the id of its subject. It may be run again after a crash, so it must be safe to repeat."""


class Queue(StrEnum):
    SHORT = "short"
    MODELS = "models"


@dataclass(frozen=True)
class Kind:
    work: Work
    queue: Queue


_kinds: dict[str, Kind] = {}
_chores: list[Callable[[], None]] = []


def job(name: str, queue: Queue) -> Callable[[Work], Work]:
    def register(work: Work) -> Work:
        _kinds[name] = Kind(work, queue)
        return work

    return register


def chore(function: Callable[[], None]) -> Callable[[], None]:
    """Runs at every sweep."""
    _chores.append(function)
    return function


def kind(name: str) -> Kind:
    _discover()
    return _kinds[name]


def chores() -> list[Callable[[], None]]:
    _discover()
    return _chores


@cache
def _discover() -> None:
    autodiscover_modules("tasks")
