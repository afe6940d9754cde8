"""Giving a study its models, and their scores."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet

from cnn_service.contract import ONE_HEAD
from cnn_service.families import DEFAULT_FAMILY, PIXELWISE, family_named, recipe_for
from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Cohort, Finding
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.predictions import services as predictions
from readerstudy.apps.predictions.models import Score, TrainedModel
from readerstudy.apps.predictions.notes import model_notes
from readerstudy.apps.predictions.score_table import read_scores
from readerstudy.apps.studies.amendments import amending, require_unlocked
from readerstudy.apps.studies.models import ModelReader, Protocol, Study, StudyReader
from readerstudy.apps.studies.planned_analysis import DETECTOR
from readerstudy.apps.studies.tasks import SCORE
from readerstudy.errors import InputError
from readerstudy.stats.panels import ALL_READERS

CNN = "CNN"
MAX_MODELS = 8
# What the ratings table already calls readers, their groups and their combinations.
_TAKEN = re.compile(
    "|".join([r"R\d+", ALL_READERS, DETECTOR, "second reader", ".*, unrounded", *StudyReader.Group.values]),
    re.I,
)


@dataclass(frozen=True)
class ModelScores:
    name: str
    model_id: int
    scores: Mapping[int, Score]
    """By the `subject_id` of each of the study's cases."""
    notes: Sequence[str]
    """What the results must say about it."""


@transaction.atomic
def train_model(
    study: Study,
    cohorts: Iterable[Cohort],
    preset: str,
    actor: User,
    family: str = DEFAULT_FAMILY,
    sequences: str = "all",
) -> None:
    """It joins the study's models, in place of an earlier attempt that failed or was cancelled."""
    _require_cases(study, family)
    if is_scoring(study):
        raise InputError("A model is still at work. Wait for it, or cancel it.")
    title = CNN if family == DEFAULT_FAMILY else family_named(family).title
    for abandoned in study.model_readers.filter(
        name=title, job__status__in=[Job.Status.FAILED, Job.Status.CANCELLED]
    ):
        remove_model(abandoned, actor)
    name = _free_name(study, title)
    model = TrainedModel(
        name=name,
        family=family,
        preset=recipe_for(family, preset).preset,
        sequence_set=sequences,
        seed=study.seed,
        significant_grade_group=study.significant_grade_group,
    )
    add_model(study, predictions.request_model(model, cohorts, actor), name, actor)


@transaction.atomic
def add_model(study: Study, model: TrainedModel, name: str, actor: User) -> None:
    _require_cases(study, model.family)
    if _TAKEN.fullmatch(name):
        raise InputError("The results use that name for readers. Give the model another.")
    if name.casefold() in _names(study):
        raise InputError("The study has a model of that name. Give this one another.")
    if study.model_readers.filter(model=model).exists():
        raise InputError("The study already has that model.")
    if study.model_readers.count() >= MAX_MODELS:
        raise InputError(f"A study takes up to {MAX_MODELS} models. Remove one first.")
    with amending(study, actor, "A model was added."):
        reader = ModelReader.objects.create(study=study, name=name, model=model)
    trail.record("study.model_added", study, actor, name=name, model=model.pk)
    start_reader(reader, actor)


def add_bundle(study: Study, archive: Path, name: str, actor: User) -> None:
    model = predictions.load_bundle(name, archive, actor)
    try:
        add_model(study, model, name, actor)
    except InputError:
        predictions.delete_model(model, actor)
        raise


def add_score_table(study: Study, table: Path, name: str, grade_group: int | None, actor: User) -> None:
    """grade_group: the lowest that the model behind the scores was trained to find, if known."""
    values = read_scores(table, labelled_findings(study))
    with transaction.atomic():
        model = TrainedModel.objects.create(
            name=name, source=TrainedModel.Source.TABLE, significant_grade_group=grade_group
        )
        Score.objects.bulk_create(
            Score(model=model, finding_id=pk, value=value, head=ONE_HEAD) for pk, value in values.items()
        )
        add_model(study, model, name, actor)


@transaction.atomic
def remove_model(reader: ModelReader, actor: User) -> None:
    """A trained model stays on the Models pages. Uploaded scores and an unfinished training go."""
    if reader.is_busy:
        raise InputError("The model is at work. Cancel that first.")
    with amending(reader.study, actor, "A model was removed."):
        if Protocol.objects.filter(aid_model=reader).exists():
            raise InputError("The model is the study's aid. A draft can take another, under Protocol.")
        trail.record("study.model_removed", reader.study, actor, name=reader.name, model=reader.model_id)
        reader.delete()
    if not reader.model.bundle:
        reader.model.delete()


def start_scoring(study: Study, actor: User) -> None:
    for reader in study.model_readers.select_related("job", "model"):
        start_reader(reader, actor)


@transaction.atomic
def start_reader(reader: ModelReader, actor: User) -> None:
    require_unlocked(reader.study)
    if not reader.is_busy and not reader.model.is_table:
        reader.job = jobs.start(SCORE, reader.pk, actor)
        reader.save(update_fields=["job"])


def is_scoring(study: Study) -> bool:
    return any(reader.is_busy for reader in study.model_readers.select_related("job"))


def study_scores(study: Study, model_ids: Iterable[int]) -> QuerySet[Score]:
    """Of its findings or, where readers find them, of its exams."""
    scores = Score.objects.filter(model__in=model_ids)
    if study.task == Study.Task.DETECT:
        return scores.filter(exam__in=study.exams())
    return scores.filter(finding__in=study.findings())


def model_scores(study: Study) -> list[ModelScores]:
    """Of each model that has scored every case."""
    complete = []
    for reader in study.model_readers.select_related("model"):
        scores = list(study_scores(study, [reader.model_id]))
        if scores and len(scores) == study.cases.count():
            notes = list(model_notes(reader.model, scores, study.significant_grade_group))
            complete.append(
                ModelScores(reader.name, reader.model_id, {one.subject_id: one for one in scores}, notes)
            )
    return complete


def labelled_findings(study: Study) -> dict[str, Finding]:
    """By the label of their case."""
    cases = study.cases.select_related("finding__exam__patient")
    return {case.label: case.finding for case in cases if case.finding}


def _require_cases(study: Study, family: str) -> None:
    require_unlocked(study)
    if study.task != Study.Task.SCORE and family != PIXELWISE:
        raise InputError("This model scores given findings. Where readers find them, use a pixel-wise model.")
    if not study.cases.exists():
        raise InputError("Pick the study's cases first: a model is added to score them.")


def _names(study: Study) -> set[str]:
    return {reader.name.casefold() for reader in study.model_readers.all()}


def _free_name(study: Study, name: str) -> str:
    taken = _names(study)
    numbered = (f"{name} {number}" for number in range(2, len(taken) + 2))
    return next(one for one in (name, *numbered) if one.casefold() not in taken)
