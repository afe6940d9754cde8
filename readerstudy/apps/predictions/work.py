"""Training a model on cohorts, scoring findings with it, and testing it on another cohort."""

import tempfile
from itertools import compress
from pathlib import Path

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

import cnn_service
from cnn_service.bundle import CohortTest
from cnn_service.contract import Progress as Share
from cnn_service.evaluation import Cases
from cnn_service.sequences import gap_note
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Finding
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.predictions import bundles
from readerstudy.apps.predictions.checkpoints import RowCheckpoints
from readerstudy.apps.predictions.lesions import NUMBER_MARK, cut_lesions, labelled_lesions
from readerstudy.apps.predictions.models import Score, TrainedModel, Trial
from readerstudy.apps.predictions.notes import independence_note
from readerstudy.errors import InputError

CUTTING = "Cutting patches around the findings"
TRAINING = "Training the folds"
SCORING = "Scoring the findings"


def stage(progress: Progress, start: float, end: float, step: str) -> Share:
    return lambda share: progress(start + share * (end - start), step)


def train(model: TrainedModel, progress: Progress, to_score: QuerySet[Finding] | None = None) -> None:
    """to_score: the findings that it is for, which decide the sequences that it may rely on."""
    if model.bundle:
        return
    recipe = cnn_service.recipe_for(model.family, model.preset, model.sequence_set)
    assert model.significant_grade_group
    data = labelled_lesions(
        model.cohorts.all(),
        model.significant_grade_group,
        recipe.preprocessing,
        stage(progress, 0, 0.08, CUTTING),
    )
    targets = (
        {}
        if to_score is None
        else cut_lesions(to_score, recipe.preprocessing, stage(progress, 0.08, 0.1, CUTTING))
    )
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
    if not findings.exclude(pk__in=Score.objects.filter(model=model).values("finding")).exists():
        return
    preprocessing = bundles.manifest_of(model).recipe.preprocessing
    lesions = cut_lesions(findings, preprocessing, stage(progress, 0, 0.5, CUTTING))
    with bundles.fetched(model) as folder:
        scores = cnn_service.predict(folder, list(lesions.values()), stage(progress, 0.5, 1, SCORING))
    rows = (
        Score(model=model, finding_id=pk, value=one.value, head=one.head, fold=one.fold, gaps=one.gaps)
        for pk, one in zip(lesions, scores, strict=True)
    )
    Score.objects.bulk_create(rows, ignore_conflicts=True)


def test(trial: Trial, progress: Progress) -> None:
    """On those of the cohort's patients who are new to the model, by its own meaning of significant."""
    manifest, cohort = bundles.manifest_of(trial.model), trial.cohort
    made_from = manifest.card.provenance
    data = labelled_lesions(
        [cohort],
        made_from.significant_grade_group,
        manifest.recipe.preprocessing,
        stage(progress, 0, 0.5, CUTTING),
    )
    with bundles.fetched(trial.model) as folder:
        scores = cnn_service.predict(folder, data.lesions, stage(progress, 0.5, 1, SCORING))
    is_new = _are_new(data.lesions, manifest, cohort.site)
    new = list(compress(scores, is_new))
    values = np.where(is_new, [one.value for one in scores], np.nan)
    performance = Cases.of(data.lesions, data.labels).by_zone(values)
    if performance[0].auc is None:
        raise InputError(
            f"{len(new)} of the cohort's {len(scores)} lesions are of patients who are new to the model. "
            "A test needs three such patients with a significant lesion, and three with another."
        )
    notes = [*independence_note(made_from, [cohort.site]), *gap_note([one.gaps for one in new])]
    if known := len(scores) - len(new):
        notes.append(f"{known} of {len(scores)} lesions are of training patients, and were left out.")
    result = CohortTest(cohort.name, cohort.site, data.provenance.is_simulated, performance, notes)
    Trial.objects.filter(pk=trial.pk).update(result=bundles.COHORT_TEST.dump_python(result, mode="json"))


def _are_new(lesions: list[cnn_service.Lesion], manifest: cnn_service.Manifest, site: str) -> list[bool]:
    """Two hospitals may use the same numbers, so at another site a number alone makes nobody known."""
    known = {mark for fold in manifest.folds for mark in (*fold.patient_keys, *fold.fingerprints)}
    if manifest.card.provenance.is_elsewhere(site):
        known = {mark for mark in known if not mark.startswith(NUMBER_MARK)}
    return [known.isdisjoint([lesion.patient_key, *lesion.fingerprints]) for lesion in lesions]
