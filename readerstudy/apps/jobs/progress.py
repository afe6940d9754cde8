"""Parts of a piece of work, each with its own share of the progress."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar

from readerstudy.apps.jobs.registry import Progress

Row = TypeVar("Row")
_ROWS_A_REPORT = 1_000


def unwatched(share: float, message: str) -> None:
    """For work whose progress nobody is shown."""


def part(progress: Progress, start: float, end: float) -> Progress:
    return lambda share, message: progress(start + share * (end - start), message)


def stage(progress: Progress, start: float, end: float, step: str) -> Callable[[float], None]:
    """A part for work that reports only its share."""
    return lambda share: part(progress, start, end)(share, step)


def parts(items: Collection[Row], progress: Progress) -> Iterator[tuple[Row, Progress]]:
    """Each with an equal part."""
    for done, item in enumerate(items):
        yield item, part(progress, done / len(items), (done + 1) / len(items))


def tracked(rows: Iterable[Row], total: int, progress: Progress, message: str) -> Iterator[Row]:
    for done, row in enumerate(rows):
        if not done % _ROWS_A_REPORT:
            progress(done / max(total, done + 1), message)
        yield row
