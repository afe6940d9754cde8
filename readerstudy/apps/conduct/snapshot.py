"""The digest of all that an analysis rests on. Stored locks are checked against it, so it never changes."""

import hashlib
import json
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from readerstudy.apps.jobs.progress import tracked, unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.reading.models import Reading
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.models import Aid, Study
from readerstudy.apps.studies.scoring import study_scores

STORED_ANSWER = Cast("revision__answer", TextField())


def as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


@lru_cache(maxsize=4096)
def respelt(stored: str) -> str:
    """As `as_json` spells it, which a database need not. Many answers are alike."""
    return as_json(json.loads(stored))


def readings_of(study: Study) -> QuerySet[Reading]:
    return Reading.objects.filter(assignment__reader__study=study)


def snapshot_digest(study: Study, progress: Progress = unwatched) -> str:
    truth = outcomes(study)
    cases = study.cases.values_list("number", "exam", "finding", "finding__zone", "exam__patient__key")
    readings = (
        readings_of(study)
        .order_by("pk")
        .values_list("assignment__reader__number", "assignment__case", "assignment__arm", STORED_ANSWER)
    )
    answers = (
        f"[{reader}, {case}, {arm}, {respelt(answer)}]"
        for reader, case, arm, answer in tracked(readings, len(readings), progress, "Taking the snapshot")
    )
    scores = study_scores(study, study.model_readers.values_list("model", flat=True))
    outputs = scores.order_by("model", "finding", "exam").values_list(
        "model", "finding", "exam", "value", "marks", "variants"
    )
    parts = [
        as_json([(*case, truth.get(case[2] or case[1])) for case in cases]),
        as_json([study.protocol.lesion_ids, study.protocol.mask_ids]),
        as_json(list(study.readers.values_list("number", "group"))),
        f"[{', '.join(answers)}]",
        as_json(list(outputs)),
        as_json(list(Aid.objects.filter(case__study=study).order_by("case").values_list("case", "category"))),
    ]
    return hashlib.sha256(f"[{', '.join(parts)}]".encode()).hexdigest()
