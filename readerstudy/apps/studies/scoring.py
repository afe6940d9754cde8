"""Giving a study its models, and their scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.predictions.models import Score, TrainedModel
from readerstudy.apps.studies.models import ModelReader, Study
from readerstudy.errors import InputError

SCORE = "studies.score"
CNN = "CNN"


@dataclass(frozen=True)
class ModelScores:
    name: str
    model_id: int
    scores: Mapping[int, Score]
    """By the `subject_id` of each of the study's cases."""
    notes: Sequence[str]
    """What the results must say about it."""


@transaction.atomic
def train_model(study: Study, cohorts: Iterable[Cohort], preset: str, actor: User) -> None:
    study.refresh_from_db(from_queryset=Study.objects.select_for_update())
    if study.task != Study.Task.SCORE:
        raise InputError("The CNN scores given findings, so it has no part where readers find them.")
    if is_scoring(study):
        raise InputError("The CNN is still at work. Cancel that first.")
    if not study.cases.exists():
        raise InputError("Pick the study's cases first: they decide which sequences the CNN may rely on.")
    model = TrainedModel.objects.create(
        preset=preset, seed=study.seed, significant_grade_group=study.significant_grade_group
    )
    model.cohorts.set(cohorts)
    ModelReader.objects.update_or_create(study=study, name=CNN, defaults={"model": model})
    trail.record("study.model_set", study, actor, name=CNN, model=model.pk)
    start_scoring(study, actor)


def start_scoring(study: Study, actor: User) -> None:
    for reader in study.model_readers.select_related("job"):
        if not reader.is_busy:
            reader.job = jobs.start(SCORE, reader.pk, actor)
            reader.save(update_fields=["job"])


def is_scoring(study: Study) -> bool:
    return any(reader.is_busy for reader in study.model_readers.select_related("job"))


def model_scores(study: Study) -> list[ModelScores]:
    """Of each model that has scored every case."""
    complete = []
    for reader in study.model_readers.select_related("model"):
        scores = {
            one.finding_id: one
            for one in Score.objects.filter(model=reader.model, finding__in=study.findings())
        }
        if scores and len(scores) == study.cases.count():
            complete.append(ModelScores(reader.name, reader.model_id, scores, reader.model.card["notes"]))
    return complete
