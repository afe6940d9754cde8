"""Runs in the server's home: studies of the two known exams, with a fresh reader for each test."""

import json

import numpy as np
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.test import Client

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Exam, Series
from readerstudy.apps.cases.storage import writing_volumes
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.studies.models import Protocol, Study
from readerstudy.imaging.geometry import Volume
from tests.support.studies import PASSWORD

READERS = 60
# For each type, a value that no narrower type holds.
EXTREMES = {
    "int8": -100,
    "uint8": 200,
    "int16": -30_000,
    "int32": -70_000,
    "uint32": 2**31 + 5,
    "float32": 0.015625,
    "float64": 1e-50,
}
EVERY_OPTION = {
    "shows_age": True,
    "shows_psa": True,
    "shows_volume": True,
    "shows_psa_density": True,
    "asks_confidence": True,
    "asks_quality": True,
    "asks_comment": True,
    "own_questions": [
        {"text": "Gleason pattern 4 present?", "choices": ["No", "Yes"]},
        {"text": "Stage", "choices": ["T2", "T3a", "T3b"]},
    ],
}


@transaction.atomic
def create():
    full, small = sorted(Exam.objects.all(), key=lambda exam: -exam.series.count())
    _add_a_repeat_of_each_type(small)
    studies = [
        _study("score", [full, small, full]),
        _study("detect", [full, small], task="detect"),
        _study("options", [full, small]),
        _study("long", [full, small] * 106),
    ]
    ReadingForm.objects.create(study=studies[2], **EVERY_OPTION)
    password = make_password(PASSWORD)
    print(json.dumps([_reader(number, password, studies) for number in range(READERS)]))


def _add_a_repeat_of_each_type(exam):
    grid = exam.series.first().grid
    with writing_volumes(exam.patient) as writer:
        for number, (dtype, value) in enumerate(EXTREMES.items(), 10):
            row = Series(exam=exam, uid=dtype, number=number, role="t2_axial")
            writer.write(row, Volume(np.full(grid.size[::-1], value, dtype), grid)).save()


def _study(slug, exams, task="score"):
    """By rows, since the product rightly refuses to put one exam in a study twice."""
    study = Study.objects.create(title=slug, slug=slug, task=task, status="open")
    Protocol.objects.create(study=study)
    study.arms.create(name="unaided")
    for number, exam in enumerate(exams, 1):
        study.cases.create(number=number, exam=exam, finding=exam.findings.get() if task == "score" else None)
    return study


def _reader(number, password, studies):
    user = User.objects.create(username=f"reader{number}", name="Reader", password=password)
    client = Client()
    client.force_login(user)
    cases = {}
    for study in studies:
        reader = study.readers.create(
            user=user, number=number + 1, group="experienced", years_of_experience=1
        )
        model, arm = reader.assignments.model, study.arms.get()
        rows = [model(reader=reader, case=case, arm=arm, position=case.number) for case in study.cases.all()]
        cases[study.slug] = [row.pk.hex for row in model.objects.bulk_create(rows)]
    return {"username": user.username, "session": client.session.session_key, "cases": cases}
