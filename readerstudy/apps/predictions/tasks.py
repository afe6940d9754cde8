"""Every process loads the tasks, so each imports its work only when it runs."""

from readerstudy.apps.jobs.registry import Progress, Queue, job
from readerstudy.apps.predictions.models import Saliency, SiteComparison, TrainedModel, Trial, WithJob

JOB_KINDS: dict[type[WithJob], str] = {
    TrainedModel: "predictions.train",
    Trial: "predictions.test",
    Saliency: "predictions.explain",
    SiteComparison: "predictions.compare_sites",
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
