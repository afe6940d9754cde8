"""How far each reader has come in each arm. It says nothing of accuracy."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median

from django.db.models import Count, Q
from django.utils import timezone

from readerstudy.apps.studies.availability import unread_waits
from readerstudy.apps.studies.models import Assignment, Study, StudyReader

TRAINING = "training"
_CHECKED_A_PAGE = 20_000
_PLACE = ("reader", "arm__name", "session")


@dataclass
class Tally:
    assigned: int = 0
    available: int = 0
    overdue: int = 0
    waiting: int = 0
    next_due_at: datetime | None = None
    next_free_at: datetime | None = None
    seconds: list[float] = field(default_factory=list)

    @property
    def read(self) -> int:
        return len(self.seconds)

    @property
    def median_s(self) -> float | None:
        return median(self.seconds) if self.seconds else None


@dataclass(frozen=True)
class ReaderProgress:
    reader: StudyReader
    by_arm: dict[str, Tally]

    @property
    def available(self) -> int:
        return sum(tally.available for tally in self.by_arm.values())

    @property
    def overdue(self) -> int:
        return sum(tally.overdue for tally in self.by_arm.values())


def readers_a_page(study: Study) -> int:
    """All of them, unless it would take long to tell which cases they can read now."""
    to_check = Q(submitted_at=None) | Q(session__lt=study.protocol.sessions)
    count = Assignment.objects.filter(to_check, reader__study=study).count() if study.is_open else 0
    return math.ceil(study.readers.count() / (1 + count // _CHECKED_A_PAGE)) or 1


def progress_board(study: Study, readers: Iterable[StudyReader] | None = None) -> list[ReaderProgress]:
    """readers: with their accounts loaded. None takes all."""
    readers = list(study.readers.select_related("user") if readers is None else readers)
    waits, now = unread_waits(study, *readers) if study.is_open else {}, timezone.now()
    tallies: dict[int, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    assignments = Assignment.objects.filter(reader__in=readers).order_by()
    for reader, arm, session, count in (
        assignments.values_list(*_PLACE).annotate(Count("pk")).order_by("session", "arm")
    ):
        tallies[reader][arm if session else TRAINING].assigned += count
    for reader, arm, session, active_ms in assignments.exclude(submitted_at=None).values_list(
        *_PLACE, "reading__active_ms"
    ):
        tallies[reader][arm if session else TRAINING].seconds.append(active_ms / 1000)
    for reader, arm, session, pk, due_at in assignments.filter(submitted_at=None).values_list(
        *_PLACE, "pk", "due_at"
    ):
        tally = tallies[reader][arm if session else TRAINING]
        if wait := waits.get(pk):
            tally.waiting += 1
            tally.next_free_at = _earlier(tally.next_free_at, wait.until)
        elif pk in waits:
            tally.available += 1
            tally.overdue += bool(due_at and due_at < now)
            tally.next_due_at = _earlier(tally.next_due_at, due_at)
    return [ReaderProgress(reader, dict(tallies[reader.pk])) for reader in readers]


def _earlier(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)
