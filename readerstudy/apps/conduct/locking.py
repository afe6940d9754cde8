"""Locking a study: what is missing, who signs, and the snapshot that they sign for."""

import hashlib
import json
from collections import defaultdict

from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis.services import start_analysis
from readerstudy.apps.audit import trail
from readerstudy.apps.conduct.models import Lock
from readerstudy.apps.reading.models import Reading
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.models import Aid, Assignment, Study
from readerstudy.apps.studies.scoring import is_scoring, study_scores
from readerstudy.errors import InputError

STATEMENT = (
    "I confirm that reading is finished, and that these data are the study's, with the omissions listed."
)


def missing_readings(study: Study) -> list[tuple[str, str, list[str]]]:
    """Reader, arm and cases."""
    unread = Assignment.objects.filter(reader__study=study, session__gt=0, submitted_at=None)
    cases = defaultdict(list)
    readers, labels = ({one.pk: one.label for one in rows.all()} for rows in (study.readers, study.cases))
    ordered = unread.order_by("reader__number", "arm", "case__number")
    for reader, arm, case, is_repeat in ordered.values_list("reader", "arm__name", "case", "is_repeat"):
        cases[readers[reader], arm].append(labels[case] + " (repeat)" * is_repeat)
    return [(reader, arm, own) for (reader, arm), own in cases.items()]


def snapshot_digest(study: Study) -> str:
    """Of all that an analysis rests on. Stored locks are checked against it, so what it covers is fixed."""
    truth = outcomes(study)
    cases = study.cases.values_list("number", "exam", "finding", "finding__zone", "exam__patient__key")
    readings = Reading.objects.filter(assignment__reader__study=study).order_by("pk")
    scores = study_scores(study, study.model_readers.values_list("model", flat=True))
    parts = [
        [(*case, truth.get(case[2] or case[1])) for case in cases],
        [study.protocol.lesion_ids, study.protocol.mask_ids],
        study.readers.values_list("number", "group"),
        readings.values_list(
            "assignment__reader__number", "assignment__case", "assignment__arm", "revision__answer"
        ),
        scores.order_by("model", "finding", "exam").values_list(
            "model", "finding", "exam", "value", "marks", "variants"
        ),
        Aid.objects.filter(case__study=study).order_by("case").values_list("case", "category"),
    ]
    return hashlib.sha256(json.dumps([list(part) for part in parts], sort_keys=True).encode()).hexdigest()


def lock_study(study: Study, signer: User, password: str) -> Lock:
    if not signer.check_password(password):
        raise InputError("That is not your password, so the study was not locked.")
    with transaction.atomic():
        study.refresh_from_db(from_queryset=Study.objects.select_for_update())
        if study.status != Study.Status.CLOSED:
            raise InputError("A study is locked once, after its reading has closed.")
        if is_scoring(study) or study.protocol.is_aid_busy:
            raise InputError("A model is still scoring the study. Wait for it, or cancel it.")
        study.status = Study.Status.LOCKED
        study.save(update_fields=["status"])
        digest, missing = snapshot_digest(study), missing_readings(study)
        count = sum(len(cases) for _, _, cases in missing)
        trail.record("study.locked", study, signer, statement=STATEMENT, snapshot=digest, missing=count)
        head = trail.current_head()
        lock = Lock.objects.create(
            study=study,
            by=signer,
            signer_name=signer.name,
            statement=STATEMENT,
            missing=missing,
            snapshot_digest=digest,
            trail_length=head.length,
            trail_digest=head.digest,
        )
        start_analysis(study, None, signer)
    return lock
