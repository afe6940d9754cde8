"""Training a model on cohorts, scoring findings with it, and testing it on another cohort."""

import tempfile
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet

import cnn_service
from cnn_service.report import REPORTS
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Finding
from readerstudy.apps.jobs.progress import stage
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.predictions import bundles
from readerstudy.apps.predictions.checkpoints import RowCheckpoints
from readerstudy.apps.predictions.lesions import cut_lesions, labelled_lesions
from readerstudy.apps.predictions.models import Score, TrainedModel, Trial
from readerstudy.apps.predictions.validation import validate

CUTTING = "Preparing the exams"
TRAINING = "Training the folds"
SCORING = "Scoring the findings"


def train(model: TrainedModel, progress: Progress, to_score: QuerySet[Finding] | None = None) -> None:
    """to_score: the findings that it is for, which decide the sequences that it may rely on."""
    if model.bundle:
        return
    recipe = cnn_service.recipe_for(model.family, model.preset, model.sequence_set)
    assert model.significant_grade_group
    data = labelled_lesions(
        model.cohorts.all(),
        model.significant_grade_group,
        recipe,
        stage(progress, 0, 0.08, CUTTING),
    )
    targets = {} if to_score is None else cut_lesions(to_score, recipe, stage(progress, 0.08, 0.1, CUTTING))
    row = TrainedModel.objects.filter(pk=model.pk)

    def show_curves(curves: list[list[float]]) -> None:
        row.update(loss_curves=curves)

    monitor = cnn_service.Monitor(stage(progress, 0.1, 1, TRAINING), show_curves, RowCheckpoints(model))
    with tempfile.TemporaryDirectory() as folder:
        cnn_service.train(
            data.lesions,
            data.labels,
            Path(folder),
            recipe,
            model.seed,
            monitor,
            data.provenance,
            [*targets.values()],
            data.notes,
        )
        stored = bundles.store(Path(folder))
    with transaction.atomic():
        # A worker that was taken for dead may have finished first, and its scores must keep their weights.
        if row.filter(bundle="").update(
            bundle=stored, loss_curves=[], is_simulated=data.provenance.is_simulated
        ):
            trail.record("model.trained", model, None, seed=model.seed, lesions=len(data.lesions))
        else:
            bundles.delete(stored)
        model.checkpoints.all().delete()
    model.refresh_from_db()


def score(model: TrainedModel, findings: QuerySet[Finding], progress: Progress) -> None:
    """A patient whom the model trained on gets the fold that left them out."""
    scored = Score.objects.filter(model=model, finding__isnull=False)
    if not findings.exclude(pk__in=scored.values("finding")).exists():
        return
    lesions = cut_lesions(findings, bundles.manifest_of(model).recipe, stage(progress, 0, 0.5, CUTTING))
    with bundles.fetched(model) as folder:
        scores = cnn_service.predict(folder, list(lesions.values()), stage(progress, 0.5, 1, SCORING))
    rows = (
        Score(
            model=model,
            finding_id=pk,
            value=one.value,
            head=one.head,
            fold=one.fold,
            gaps=one.gaps,
            variants=one.variants,
        )
        for pk, one in zip(lesions, scores, strict=True)
    )
    Score.objects.bulk_create(rows, ignore_conflicts=True)


def test(trial: Trial, progress: Progress) -> None:
    """By the model's own meaning of significant."""
    manifest, cohort = bundles.manifest_of(trial.model), trial.cohort
    grade_group = manifest.card.provenance.significant_grade_group
    data = labelled_lesions([cohort], grade_group, manifest.recipe, stage(progress, 0, 0.4, CUTTING))
    with bundles.fetched(trial.model) as folder:
        result, report = validate(folder, data, stage(progress, 0.4, 1, SCORING))
    Trial.objects.filter(pk=trial.pk).update(
        result=bundles.COHORT_TEST.dump_python(result, mode="json"),
        report=report and REPORTS.dump_python(report, mode="json"),
    )
