"""Large simulated studies, made in a product's home with Django set up.

A few phantoms are really imported. The other patients are rows that share their files, and readings are
written in bulk, since the product's own way would take an hour.
"""

import io
import json
import tempfile
from pathlib import Path

import numpy as np
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.utils import timezone

from readerstudy.apps.accounts.models import STAFF_ROLES, User
from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.cases.models import Cohort, Finding, Patient, Series
from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.models import Reading, Revision
from readerstudy.apps.reading.services import SUBMITTED
from readerstudy.apps.studies import services
from readerstudy.apps.studies.candidates import candidates, outcomes
from readerstudy.apps.studies.models import Study, StudyReader
from readerstudy.apps.truth.models import FindingTruth
from readerstudy.simulation.cohort import mixed_lesions, plan_cohort, write_findings
from readerstudy.simulation.exam_files import write_exam

PHANTOMS = 4


def admin() -> User:
    return User.objects.get_or_create(dict.fromkeys(STAFF_ROLES, True), username="admin", name="Admin")[0]


def session_of(user: User) -> str:
    client = Client()
    client.force_login(user)
    return str(client.session.session_key)


def large_cohort(patients: int) -> Cohort:
    planned = plan_cohort(mixed_lesions(PHANTOMS), PHANTOMS)
    with tempfile.TemporaryDirectory() as folder:
        for patient in planned:
            write_exam(patient, Path(folder, "exams"))
        write_findings(planned, Path(folder, "findings.csv"))
        call_command(
            "import_cases",
            "phantoms",
            f"{folder}/exams",
            findings=Path(folder, "findings.csv"),
            stdout=io.StringIO(),
        )
    with transaction.atomic():
        originals = list(Finding.objects.values_list("pk", flat=True))
        for number in range(PHANTOMS, patients):
            _copy(Finding.objects.get(pk=originals[number % PHANTOMS]), number)
    return Cohort.objects.get()


def _copy(finding: Finding, number: int) -> None:
    exam = finding.exam
    series = list(exam.series.all())
    exam.pk = None
    number_key = pseudonymiser().number_key(f"SIM-{number + 1:04}")
    exam.patient = Patient.objects.create(key=str(number), number_key=number_key, pseudonym=f"P-{number:010}")
    exam.save()
    for one in series:
        one.pk, one.exam, one.fingerprint = None, exam, f"{number}-{one.pk}"
    Series.objects.bulk_create(series)
    zone = ("PZ", "PZ", "TZ", "AS", "TZ")[number % 5]
    copied = exam.findings.create(number=1, position_lps_mm=finding.position_lps_mm, zone=zone)
    FindingTruth.objects.create(finding=copied, grade_group=(0, 1, 3)[number % 3], basis="biopsy")


@transaction.atomic
def draft_study(slug: str, cases: int, readers: int) -> Study:
    study = services.create_study(Study(title=slug, slug=slug, seed=1), Cohort.objects.all(), admin())
    services.set_cases(study, list(candidates(study))[:cases], admin())
    add_readers(study, readers)
    return study


@transaction.atomic
def add_readers(study: Study, count: int) -> None:
    for number in range(count):
        user = User.objects.create(username=f"{study.slug}-{number}", name=f"Simulated reader {number + 1}")
        group = StudyReader.Group.values[number % 2]
        reader = StudyReader(study=study, user=user, group=group, years_of_experience=5, is_simulated=True)
        services.add_reader(reader, admin())


@transaction.atomic
def read(study: Study, leave: int = 0) -> None:
    """leave: how many cases each reader has still to read."""
    truth, random, now = outcomes(study), np.random.default_rng(0), timezone.now()
    head = trail.current_head()
    for reader in study.readers.all():
        assignments = list(reader.assignments.select_related("case"))[: -leave or None]
        revisions, entries = [], []
        for one in assignments:
            score = int(random.integers(1, 5)) + truth[one.case.subject_id]
            answer = Answer((Lesion("PZ", score, score, False, computed_category=score),)).as_json()
            revisions.append(Revision(assignment=one, number=1, writer="bulk", answer=answer))
            details = json.dumps({"answer": answer, "active_ms": 40_000}, sort_keys=True)
            entry = Entry(
                head.length + 1, now, reader.user_id, SUBMITTED, trail.subject_name(one), study.pk, details
            )
            head.length, head.digest = entry.number, entry.digest_after(head.digest)
            entry.digest = head.digest
            entries.append(entry)
        Entry.objects.bulk_create(entries)
        Reading.objects.bulk_create(
            Reading(assignment=one.assignment, revision=one, active_ms=40_000)
            for one in Revision.objects.bulk_create(revisions)
        )
        reader.assignments.filter(position__lte=len(assignments)).update(submitted_at=now, seen_at=now)
    head.save()
