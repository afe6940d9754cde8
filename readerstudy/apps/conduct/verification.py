"""Checks the audit trail against itself, and the stored readings and locks against the trail."""

import hashlib
import json
from collections.abc import Iterable, Iterator

from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry, Head
from readerstudy.apps.conduct.locking import ERASED
from readerstudy.apps.conduct.models import Lock
from readerstudy.apps.conduct.snapshot import STORED_ANSWER, as_json, readings_of, respelt, snapshot_digest
from readerstudy.apps.jobs.progress import part, parts, tracked, unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.reading.services import CORRECTED, SUBMITTED
from readerstudy.apps.studies.models import Assignment, Study


def faults(head: Head, progress: Progress = unwatched) -> Iterator[str]:
    def followed(entries: Iterable[Entry]) -> Iterator[Entry]:
        return tracked(entries, head.length, part(progress, 0, 0.3), "Checking the chain of entries")

    if fault := trail.first_fault(head, followed):
        yield fault
    for study, its_part in parts(Study.objects.all(), part(progress, 0.3, 0.9)):
        yield from _reading_faults(study, its_part)
    for lock, its_part in parts(Lock.objects.select_related("study"), part(progress, 0.9, 1)):
        yield from _lock_faults(lock, its_part)


def _reading_faults(study: Study, progress: Progress) -> Iterator[str]:
    # The readings are read between two looks at the trail, so that those made meanwhile can be told.
    entries = Entry.objects.filter(study_id=study.pk, action__in=[SUBMITTED, CORRECTED, ERASED])
    before = trail.current_head().length
    readings, step = (
        readings_of(study).values_list("assignment", STORED_ANSWER),
        f"Checking study {study.slug}",
    )
    count = readings.count()
    stored = {
        trail.subject_name_of(Assignment, pk): _digest(respelt(answer))
        for pk, answer in tracked(readings.iterator(), count, part(progress, 0, 0.4), step)
    }
    recorded: dict[str, tuple[int, bytes]] = {}
    changing = set()
    rows = entries.values_list("number", "action", "subject", "details").iterator()
    for number, action, subject, text in tracked(rows, count, part(progress, 0.4, 1), step):
        details = json.loads(text)
        if number > before:
            changing |= {subject, *details.get("readings", ())}
        elif action == ERASED:
            for erased in details["readings"]:
                recorded.pop(erased, None)
        else:
            recorded[subject] = (
                number,
                _digest(as_json(details.get("answer" if action == SUBMITTED else "new"))),
            )
    for subject in sorted((stored.keys() | recorded.keys()) - changing):
        if subject not in recorded:
            yield f"a reading in study {study.slug} has no entry"
        elif subject not in stored:
            yield f"the reading of entry {recorded[subject][0]} is gone from study {study.slug}"
        elif stored[subject] != recorded[subject][1]:
            yield f"the reading of entry {recorded[subject][0]} in study {study.slug} no longer matches it"


def _digest(answer: str) -> bytes:
    """A large study's answers themselves would take a gigabyte."""
    return hashlib.sha256(answer.encode()).digest()


def _lock_faults(lock: Lock, progress: Progress) -> Iterator[str]:
    study = lock.study
    signed = Entry.objects.filter(number=lock.trail_length, digest=lock.trail_digest).first()
    if signed is None or json.loads(signed.details).get("snapshot") != lock.snapshot_digest:
        yield f"the trail no longer has the entry with which study {study.slug} was locked"
    # An erasure is the one change that a lock allows, and the report lists it.
    was_erased = Entry.objects.filter(study_id=study.pk, action=ERASED, number__gt=lock.trail_length).exists()
    if not was_erased and snapshot_digest(study, progress) != lock.snapshot_digest:
        yield f"the data of study {study.slug} are not those that were locked"
