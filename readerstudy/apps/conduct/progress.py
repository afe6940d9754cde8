"""How far each reader has come in each arm. It says nothing of accuracy."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median

from django.utils import timezone

from readerstudy.apps.studies.availability import unread_waits
from readerstudy.apps.studies.models import Assignment, Study, StudyReader

TRAINING = "training"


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


def progress_board(study: Study) -> list[ReaderProgress]:
    waits, now = unread_waits(study) if study.is_open else {}, timezone.now()
    tallies: dict[int, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    fields = ("pk", "reader", "arm__name", "session", "due_at", "reading__active_ms")
    assignments = (
        Assignment.objects.filter(reader__study=study).order_by("session", "arm").values_list(*fields)
    )
    for pk, reader_id, arm, session, due_at, active_ms in assignments:
        tally = tallies[reader_id][arm if session else TRAINING]
        tally.assigned += 1
        if active_ms is not None:
            tally.seconds.append(active_ms / 1000)
        elif wait := waits.get(pk):
            tally.waiting += 1
            tally.next_free_at = _earlier(tally.next_free_at, wait.until)
        elif pk in waits:
            tally.available += 1
            tally.overdue += bool(due_at and due_at < now)
            tally.next_due_at = _earlier(tally.next_due_at, due_at)
    return [
        ReaderProgress(reader, dict(tallies[reader.pk])) for reader in study.readers.select_related("user")
    ]


def _earlier(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)
