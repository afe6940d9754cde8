"""What a coordinator does with models. The long work is in `work.py`."""

import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from django.db import transaction
from django.db.models import ProtectedError

from cnn_service import bundle, recipe_for
from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Cohort, Exam
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.predictions import bundles
from readerstudy.apps.predictions.lesions import included_exams, require_for_volumes
from readerstudy.apps.predictions.models import (
    ExamMap,
    Saliency,
    Score,
    SiteComparison,
    TrackScore,
    TrainedModel,
    Trial,
    WithJob,
)
from readerstudy.apps.predictions.tasks import JOB_KINDS
from readerstudy.apps.truth.models import Track
from readerstudy.errors import InputError


@transaction.atomic
def start(subject: WithJob, actor: User) -> None:
    """Starts its job, or starts it again. What an earlier attempt saved is not done twice."""
    subject.refresh_from_db(from_queryset=type(subject)._default_manager.select_for_update())
    if not subject.is_busy and not (subject.job and subject.job.is_done):
        subject.job = jobs.start(JOB_KINDS[type(subject)], subject.pk, actor)
        subject.save(update_fields=["job"])


def cancel(subject: WithJob) -> None:
    if subject.job:
        jobs.cancel(subject.job)


@transaction.atomic
def request_model(model: TrainedModel, cohorts: Iterable[Cohort], actor: User) -> TrainedModel:
    recipe_for(model.family, model.preset, model.sequence_set)
    model.save()
    model.cohorts.set(cohorts)
    model.is_simulated = included_exams(model.cohorts.all()).filter(is_simulated=True).exists()
    model.save()
    trail.record("model.requested", model, actor, family=model.family, preset=model.preset, seed=model.seed)
    return model


def load_bundle(name: str, archive: Path, actor: User) -> TrainedModel:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        bundle.unzip(archive, folder)
        manifest = bundle.read_manifest(folder)
        require_for_volumes(bundle.read_ensemble(folder).recipe.preprocessing)
        stored = bundles.store(folder)
    with transaction.atomic():
        model = TrainedModel.objects.create(
            name=name,
            source=TrainedModel.Source.BUNDLE,
            family=manifest.recipe.family,
            significant_grade_group=manifest.card.provenance.significant_grade_group,
            is_simulated=manifest.card.provenance.is_simulated,
            bundle=stored,
        )
        trail.record("model.loaded", model, actor, weights=[fold.weights_sha256 for fold in manifest.folds])
    return model


@transaction.atomic
def delete_model(model: TrainedModel, actor: User) -> None:
    if model.is_busy or any(trial.is_busy for trial in model.trials.all()):
        raise InputError("The model is at work. Cancel that first.")
    trail.record("model.deleted", model, actor)
    try:
        model.delete()
    except ProtectedError:
        raise InputError("A study uses this model. Remove it there first.") from None
    if model.bundle:
        transaction.on_commit(partial(bundles.delete, model.bundle))


@transaction.atomic
def try_on_cohort(model: TrainedModel, cohort: Cohort, actor: User) -> None:
    """A cohort that was tested before is tested afresh, since it may have grown."""
    trial, _ = Trial.objects.get_or_create(model=model, cohort=cohort)
    if not trial.is_busy:
        Trial.objects.filter(pk=trial.pk).update(job=None, result=None, report=None)
    trail.record("model.test_requested", model, actor, cohort=cohort.pk)
    start(trial, actor)


@transaction.atomic
def record_comparison(comparison: SiteComparison, cohorts: Iterable[Cohort], actor: User | None) -> None:
    comparison.is_simulated = included_exams(cohorts).filter(is_simulated=True).exists()
    comparison.save()
    comparison.cohorts.set(cohorts)
    trail.record(
        "sites.comparison_requested", comparison, actor, family=comparison.family, seed=comparison.seed
    )


@transaction.atomic
def delete_comparison(comparison: SiteComparison, actor: User) -> None:
    if comparison.is_busy:
        raise InputError("The comparison is under way. Cancel it first.")
    trail.record("sites.comparison_deleted", comparison, actor)
    comparison.delete()


def explain(score: Score, actor: User) -> None:
    start(Saliency.objects.get_or_create(score=score)[0], actor)


@transaction.atomic
def score_track(model: TrainedModel, track: Track, actor: User) -> TrackScore:
    request, _ = TrackScore.objects.get_or_create(model=model, track=track)
    _start_afresh(request, actor)
    return request


@transaction.atomic
def map_exam(model: TrainedModel, exam: Exam, actor: User) -> ExamMap:
    request, _ = ExamMap.objects.get_or_create(model=model, exam=exam)
    _start_afresh(request, actor)
    return request


def _start_afresh(request: TrackScore | ExamMap, actor: User) -> None:
    """An outline or the report's category may have changed since the last time."""
    if not request.is_busy:
        request.job = request.value = None
        request.save(update_fields=["job", "value"])
    start(request, actor)
