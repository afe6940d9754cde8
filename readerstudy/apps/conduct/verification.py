"""Checks the audit trail against itself, and the stored readings and locks against the trail."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry, Head
from readerstudy.apps.conduct.locking import snapshot_digest
from readerstudy.apps.conduct.models import Lock
from readerstudy.apps.reading.models import Reading
from readerstudy.apps.reading.services import CORRECTED, SUBMITTED
from readerstudy.apps.studies.models import Assignment, Study

ERASED = "study.patient_erased"


def faults(head: Head) -> Iterator[str]:
    if fault := trail.first_fault(head):
        yield fault
    for study in Study.objects.all():
        yield from _reading_faults(study)
    for lock in Lock.objects.select_related("study"):
        yield from _lock_faults(lock)


def _reading_faults(study: Study) -> Iterator[str]:
    # The readings are read between two looks at the trail, so that those made meanwhile can be told.
    entries = Entry.objects.filter(study_id=study.pk, action__in=[SUBMITTED, CORRECTED, ERASED])
    before = trail.current_head().length
    readings = Reading.objects.filter(assignment__reader__study=study).values_list(
        "assignment", "revision__answer"
    )
    stored = {trail.subject_name(Assignment(pk=pk)): _digest(answer) for pk, answer in readings.iterator()}
    recorded: dict[str, tuple[int, bytes]] = {}
    changing = set()
    for entry in entries.iterator():
        details = json.loads(entry.details)
        if entry.number > before:
            changing |= {entry.subject, *details.get("readings", ())}
        elif entry.action == ERASED:
            for subject in details["readings"]:
                recorded.pop(subject, None)
        else:
            recorded[entry.subject] = (
                entry.number,
                _digest(details.get("answer" if entry.action == SUBMITTED else "new")),
            )
    for subject in sorted((stored.keys() | recorded.keys()) - changing):
        if subject not in recorded:
            yield f"a reading in study {study.slug} has no entry"
        elif subject not in stored:
            yield f"the reading of entry {recorded[subject][0]} is gone from study {study.slug}"
        elif stored[subject] != recorded[subject][1]:
            yield f"the reading of entry {recorded[subject][0]} in study {study.slug} no longer matches it"


def _digest(answer: Any) -> bytes:
    """A large study's answers themselves would take a gigabyte."""
    return hashlib.sha256(json.dumps(answer, sort_keys=True).encode()).digest()


def _lock_faults(lock: Lock) -> Iterator[str]:
    study = lock.study
    signed = Entry.objects.filter(number=lock.trail_length, digest=lock.trail_digest).first()
    if signed is None or json.loads(signed.details).get("snapshot") != lock.snapshot_digest:
        yield f"the trail no longer has the entry with which study {study.slug} was locked"
    # An erasure is the one change that a lock allows, and the report lists it.
    was_erased = Entry.objects.filter(study_id=study.pk, action=ERASED, number__gt=lock.trail_length).exists()
    if not was_erased and snapshot_digest(study) != lock.snapshot_digest:
        yield f"the data of study {study.slug} are not those that were locked"
