"""Mapping a whole exam and scoring one track, each with the folds that never saw the patient."""

import zlib
from collections.abc import Sequence

import numpy as np
from django.db.models import QuerySet

import cnn_service
from cnn_service.bundle import Ensemble, read_ensemble
from cnn_service.contract import ONE_HEAD, Progress
from cnn_service.families import PIXELWISE, SIMULATED_BIOPSY
from cnn_service.pixelwise import maps, own_learner
from cnn_service.prediction import own_folds, unseeing_weights
from cnn_service.sequences import require_input
from cnn_service.simulated_biopsy import CATEGORY
from readerstudy.apps.cases.models import Exam
from readerstudy.apps.predictions import bundles
from readerstudy.apps.predictions.inputs.points import PointReader
from readerstudy.apps.predictions.inputs.subjects import Subject, subjects
from readerstudy.apps.predictions.inputs.tracks import TrackReader
from readerstudy.apps.predictions.models import ExamMap, Score, TrackScore, TrainedModel
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Volume


def detectors() -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(family=PIXELWISE).exclude(bundle="")


def track_models() -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(family=SIMULATED_BIOPSY).exclude(bundle="")


def detect(model: TrainedModel, exam: Exam) -> tuple[Volume, float]:
    """The probability map, and the exam's highest score. No finding, lesion outline or truth is read."""
    found, _ = _detected(_detector(model), _subject(exam))
    return found.probabilities, float(found.peaks[0, 3])


def map_exam(request: ExamMap) -> None:
    found, fold = _detected(_detector(request.model), _subject(request.exam))
    levels, grid = np.rint(found.probabilities.voxels * ExamMap.LEVELS), found.probabilities.grid
    ExamMap.objects.filter(pk=request.pk).update(
        value=found.peaks[0, 3],
        marks=found.peaks.tolist(),
        fold=fold,
        size=list(grid.size),
        affine=grid.affine.tolist(),
        content=zlib.compress(levels.astype(np.uint8).tobytes()),
    )


def score_exams(model: TrainedModel, exams: QuerySet[Exam], progress: Progress) -> None:
    """Each is kept as it is done, so that a job that was stopped goes on from there."""
    scored = Score.objects.filter(model=model, exam__isnull=False)
    ensemble = _detector(model)
    for subject in subjects(exams.exclude(pk__in=scored.values("exam")), progress):
        found, fold = _detected(ensemble, subject)
        given = {"value": found.peaks[0, 3], "marks": found.peaks.tolist(), "head": ONE_HEAD, "fold": fold}
        Score.objects.get_or_create(model=model, exam=subject.exam, defaults=given)


def score_track(request: TrackScore) -> None:
    if request.model.family != SIMULATED_BIOPSY or not request.track.end_lps_mm:
        raise InputError("Only a simulated-biopsy model scores a track, and the track needs two ends.")
    lesions: Sequence[cnn_service.Lesion] = TrackReader().tracks(
        _subject(request.track.exam), [request.track]
    )
    with bundles.fetched(request.model) as folder:
        (score,) = cnn_service.predict(folder, lesions)
    TrackScore.objects.filter(pk=request.pk).update(
        value=score.value, fold=score.fold, category=lesions[0].measures[CATEGORY]
    )


def _subject(exam: Exam) -> Subject:
    return next(subjects(Exam.objects.filter(pk=exam.pk)))


def _detector(model: TrainedModel) -> Ensemble:
    if model.family != PIXELWISE or not model.bundle:
        raise InputError(f"{model.name} cannot find lesions. Choose a finished pixel-wise model.")
    with bundles.fetched(model) as folder:
        return read_ensemble(folder)


def _detected(ensemble: Ensemble, subject: Subject) -> tuple[maps.Detection, int | None]:
    (whole,) = lesions = PointReader().spots(subject, [None])
    require_input(ensemble.recipe, lesions)
    assert whole.place
    (weights,), (fold,) = unseeing_weights(ensemble, lesions), own_folds(ensemble.folds, lesions)
    return maps.detect(whole.place.scan.aligned(), weights, own_learner(ensemble.recipe)), fold
