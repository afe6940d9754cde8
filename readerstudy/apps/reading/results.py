"""A study's submitted readings, for its analysis and its export."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import TextField
from django.db.models.functions import Cast

from readerstudy import pirads
from readerstudy.apps.jobs.progress import part, tracked, unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.reading.answers import Answer, Lesion, parse_answer
from readerstudy.apps.reading.models import Question, ReadingForm
from readerstudy.apps.studies.models import Arm, Assignment, Study, StudyCase, StudyReader


@dataclass(frozen=True)
class ScoredAnswer:
    """An answer that ranks cases from the least suspicious to the most."""

    key: str
    label: str
    lowest: int
    highest: int
    score: Callable[[Answer], int | None] = field(repr=False, compare=False)


class ReadAssignment(NamedTuple):
    """An assignment's fields. Making 100,000 of the model's own instances would take a second more."""

    pk: UUID
    reader_id: int
    case_id: int
    arm_id: int
    session: int
    is_repeat: bool
    position: int
    submitted_at: datetime
    reader: StudyReader
    case: StudyCase
    arm: Arm


class SubmittedReading(NamedTuple):
    """The lesion's fields are the given finding's or, where readers mark their own, the index lesion's."""

    assignment: ReadAssignment
    zone: str | None
    t2: int | None
    dwi: int | None
    dce: bool | None
    size_mm: float | None
    extension: bool
    sectors: tuple[str, ...]
    computed_category: int | None
    category: int | None
    overrule_reason: str
    inadequate: tuple[str, ...]
    confidence: int | None
    quality: str | None
    comment: str
    questions: dict[str, str]
    """The chosen text, by the question's key."""
    marks: tuple[Lesion, ...]
    active_s: float
    scores: dict[str, int | None]
    """By the key of each scored answer."""


def scored_answers(form: ReadingForm) -> list[ScoredAnswer]:
    low, *_, high = pirads.SCORES
    answers = [ScoredAnswer("category", "PI-RADS category", low, high, lambda answer: answer.category)]
    if form.study.task == Study.Task.SCORE:
        answers += [
            ScoredAnswer("t2", "T2 score", low, high, lambda answer: answer.lesions[0].t2),
            ScoredAnswer("dwi", "DWI score", low, high, lambda answer: answer.lesions[0].dwi),
        ]
        if form.protocol == Arm.Sequences.MULTIPARAMETRIC:
            answers.append(ScoredAnswer("dce", "DCE positive", 0, 1, _dce_score))
    if form.asks_confidence:
        answers.append(ScoredAnswer("confidence", "Confidence", 0, 100, lambda answer: answer.confidence))
    return answers + [_scored_question(question) for question in form.questions]


def analysed_answer(form: ReadingForm) -> ScoredAnswer:
    """The category, where a change of task has taken the chosen answer away."""
    answers = scored_answers(form)
    return next((answer for answer in answers if answer.key == form.analysed_answer), answers[0])


def reading_count(study: Study) -> int:
    return Assignment.objects.filter(reader__study=study, submitted_at__isnull=False).count()


def submitted_readings(study: Study, progress: Progress = unwatched) -> list[SubmittedReading]:
    """In the order of readers, then cases."""
    scored = scored_answers(ReadingForm.of(study))
    submitted = Assignment.objects.filter(reader__study=study, reading__isnull=False)
    progress(0, "Gathering the readings")
    rows = list(
        submitted.order_by("reader__number", "case__number", "position").values_list(
            *("pk", "reader", "case", "arm", "session", "is_repeat", "position", "submitted_at"),
            *(Cast("reading__revision__answer", TextField()), "reading__active_ms"),
        )
    )
    # A large study repeats many answers, and checking one costs more than fetching it.
    fields_of = cache(lambda stored: _flattened(parse_answer(json.loads(stored)), scored))
    readers, cases, arms = study.readers.in_bulk(), study.cases_and_training().in_bulk(), study.arms.in_bulk()
    return [
        SubmittedReading(
            ReadAssignment._make((pk, reader, case, arm, *rest, readers[reader], cases[case], arms[arm])),
            active_s=active_ms / 1000,
            **fields_of(answer),
        )
        for pk, reader, case, arm, *rest, answer, active_ms in tracked(
            rows, len(rows), part(progress, 0.5, 1), "Gathering the readings"
        )
    ]


def _dce_score(answer: Answer) -> int | None:
    dce = answer.lesions[0].dce
    return None if dce is None else int(dce)


def _scored_question(question: Question) -> ScoredAnswer:
    def score(answer: Answer) -> int:
        return question.choices.index(answer.questions[question.key])

    return ScoredAnswer(question.key, question.text, 0, len(question.choices) - 1, score)


def _flattened(answer: Answer, scored: list[ScoredAnswer]) -> dict[str, Any]:
    lesion = answer.index_lesion or Lesion()
    return {
        "zone": lesion.zone,
        "t2": lesion.t2,
        "dwi": lesion.dwi,
        "dce": lesion.dce,
        "size_mm": lesion.size_mm,
        "extension": lesion.extension,
        "sectors": lesion.sectors,
        "computed_category": lesion.computed_category,
        "category": answer.category,
        "overrule_reason": lesion.overrule_reason,
        "inadequate": answer.inadequate,
        "confidence": answer.confidence,
        "quality": answer.quality,
        "comment": answer.comment,
        "questions": answer.questions,
        "marks": tuple(mark for mark in answer.lesions if mark.position_lps_mm),
        "scores": {it.key: it.score(answer) for it in scored},
    }
