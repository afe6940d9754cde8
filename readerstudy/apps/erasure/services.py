from collections import defaultdict
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError, QuerySet

from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Patient
from readerstudy.apps.cases.storage import delete_volumes
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.jobs import downloads
from readerstudy.apps.studies.models import Assignment, Study, StudyCase
from readerstudy.apps.studies.worklists import request_update


def studies_with(patient: Patient) -> QuerySet[Study]:
    return Study.objects.filter(pk__in=StudyCase.with_training.filter(exam__patient=patient).values("study"))


@transaction.atomic
def erase_patient(patient: Patient, actor: User) -> None:
    """The trail keeps its entries, which name rows by id alone."""
    studies = list(studies_with(patient))
    trail.record("patient.erased", patient, actor)
    for study in studies:
        lost = Assignment.objects.filter(
            reader__study=study, case__exam__patient=patient, submitted_at__isnull=False
        )
        trail.record("study.patient_erased", study, actor, readings=[trail.subject_name(one) for one in lost])
    transaction.on_commit(partial(delete_volumes, patient))
    # Their figures show each case's scores.
    Analysis.objects.filter(study__in=studies).delete()
    downloads.discard_all()
    _forget_in_uploads(patient)
    _delete_with_dependants(Patient.objects.filter(pk=patient.pk))
    for study in studies:
        request_update(study, actor)


def _delete_with_dependants(rows: QuerySet[Any]) -> None:
    """Foreign keys protect against every other way of losing a reading. This is the one exception."""
    try:
        rows.delete()
    except ProtectedError as error:
        ids = defaultdict(list)
        for row in error.protected_objects:
            ids[type(row)].append(row.pk)
        for model, pks in ids.items():
            _delete_with_dependants(model._base_manager.filter(pk__in=pks))
        rows.delete()


def _forget_in_uploads(patient: Patient) -> None:
    for upload in Upload.objects.iterator():
        before = (upload.problems, upload.staged_table)
        upload.problems = [
            problem for problem in upload.problems if problem["pseudonym"] != patient.pseudonym
        ]
        if table := upload.staged_table:
            upload.staged_table = table | {
                "rows": [r for r in table["rows"] if r["number_key"] != patient.number_key]
            }
        if before != (upload.problems, upload.staged_table):
            upload.save(update_fields=["problems", "staged_table"])
