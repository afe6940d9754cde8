"""Every process loads the tasks, so each imports its work only when it runs."""

from readerstudy.apps.jobs.registry import Progress, Queue, job
from readerstudy.apps.predictions.models import (
    ExamMap,
    Saliency,
    SiteComparison,
    TrackScore,
    TrainedModel,
    Trial,
    WithJob,
)

JOB_KINDS: dict[type[WithJob], str] = {
    TrainedModel: "predictions.train",
    Trial: "predictions.test",
    Saliency: "predictions.explain",
    SiteComparison: "predictions.compare_sites",
    TrackScore: "predictions.score_track",
    ExamMap: "predictions.map_exam",
}


@job(JOB_KINDS[TrainedModel], Queue.MODELS)
def train(model_id: int, progress: Progress) -> None:
    from readerstudy.apps.predictions import work

    work.train(TrainedModel.objects.get(pk=model_id), progress)


@job(JOB_KINDS[Trial], Queue.MODELS)
def test(trial_id: int, progress: Progress) -> None:
    from readerstudy.apps.predictions import work

    work.test(Trial.objects.get(pk=trial_id), progress)


@job(JOB_KINDS[Saliency], Queue.MODELS)
def explain(saliency_id: int, progress: Progress) -> None:
    from readerstudy.apps.predictions import overlay

    overlay.explain(Saliency.objects.get(pk=saliency_id), progress)


@job(JOB_KINDS[SiteComparison], Queue.MODELS)
def compare_sites(comparison_id: int, progress: Progress) -> None:
    from readerstudy.apps.predictions import sites

    sites.compare(SiteComparison.objects.get(pk=comparison_id), progress)


@job(JOB_KINDS[TrackScore], Queue.MODELS)
def score_track(request_id: int, progress: Progress) -> None:
    from readerstudy.apps.predictions import detection

    # The track may have been removed while this waited.
    for request in TrackScore.objects.filter(pk=request_id):
        progress(0, "Correcting the T2 and measuring the track")
        detection.score_track(request)


@job(JOB_KINDS[ExamMap], Queue.MODELS)
def map_exam(request_id: int, progress: Progress) -> None:
    from readerstudy.apps.predictions import detection

    for request in ExamMap.objects.filter(pk=request_id):
        progress(0, "Classifying the gland's pixels")
        detection.map_exam(request)
