"""Every way in which a study's conduct departed from its protocol, from what was recorded at the time."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, F, Max, OuterRef

from readerstudy.apps.analysis.services import REQUESTED
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.conduct.locking import ERASED
from readerstudy.apps.reading.services import CORRECTED
from readerstudy.apps.studies.description import counted
from readerstudy.apps.studies.models import Assignment, Study
from readerstudy.apps.truth.models import Exposure


@dataclass(frozen=True)
class Deviation:
    at: datetime
    kind: str
    text: str


def deviations(study: Study) -> list[Deviation]:
    found = (*_amendments(study), *_unblindings(study), *_from_trail(study), *_of_readings(study))
    return sorted(found, key=lambda deviation: deviation.at)


def _amendments(study: Study) -> Iterator[Deviation]:
    for one in study.amendments.all():
        changes = " ".join(f"{label}: from “{old}” to “{new}”." for label, old, new in one.changes)
        yield Deviation(one.at, "Amendment", f"{changes} Reason: {one.reason}")


def _unblindings(study: Study) -> Iterator[Deviation]:
    for one in study.unblindings.select_related("by"):
        yield Deviation(
            one.at, "Unblinding", f"By {one.by or 'a command'}, while reading was open. Reason: {one.reason}"
        )
    last_read = Assignment.objects.filter(reader__study=study).aggregate(at=Max("submitted_at"))["at"]
    # From the trail, since erasing a patient deletes the analyses themselves.
    requested = Entry.objects.filter(study_id=study.pk, action=REQUESTED).values_list("at", flat=True)
    if early := [at for at in requested if last_read and at < last_read]:
        yield Deviation(
            min(early),
            "Interim analysis",
            f"The analysis was run {counted(len(early), 'time')} before the last reading.",
        )


def _from_trail(study: Study) -> Iterator[Deviation]:
    entries = list(
        Entry.objects.filter(study_id=study.pk, action__in=[CORRECTED, ERASED, "study.status_set"])
    )
    ids = [entry.subject.partition(":")[2] for entry in entries if entry.action == CORRECTED]
    corrected = {
        str(one.pk): one
        for one in Assignment.objects.filter(pk__in=ids).select_related("reader", "case", "arm")
    }
    for entry in entries:
        details = json.loads(entry.details)
        if entry.action == ERASED:
            yield Deviation(
                entry.at,
                "Erasure",
                f"A patient was erased, with {counted(len(details['readings']), 'reading')}.",
            )
        elif one := corrected.get(entry.subject.partition(":")[2]):
            text = (
                f"{one.reader.label} corrected {one.case.label} ({one.arm.name}). Reason: {details['reason']}"
            )
            yield Deviation(entry.at, "Correction", text)
        elif details.get("old") == Study.Status.CLOSED:
            yield Deviation(entry.at, "Reopening", "Reading was opened again after it had closed.")


def _of_readings(study: Study) -> Iterator[Deviation]:
    read = Assignment.objects.filter(reader__study=study, session__gt=0, submitted_at__isnull=False)
    earlier = Exposure.objects.filter(
        patient=OuterRef("case__exam__patient"), at__lt=OuterRef("submitted_at")
    )
    # A reader's own account learns truth from training, which in another study may be on these patients.
    as_reader, as_staff = (
        Exists(earlier.filter(user=OuterRef(account)))
        for account in ("reader__user", "reader__user__staff_account")
    )
    kinds = [
        (
            "Truth seen",
            "after seeing the patient's truth",
            read.filter(as_reader | as_staff),
        ),
        ("Late reading", "after they were due", read.filter(submitted_at__gt=F("due_at"))),
    ]
    for kind, when, readings in kinds:
        by_reader = defaultdict(list)
        for one in readings.select_related("reader", "case").order_by("case__number"):
            by_reader[one.reader.label].append(one)
        for label, own in by_reader.items():
            cases = ", ".join(dict.fromkeys(one.case.label for one in own))
            first = min(one.submitted_at for one in own if one.submitted_at)
            yield Deviation(first, kind, f"{label} made {counted(len(own), 'reading')} {when}: {cases}.")
