"""What the load falls on. These run in the product's home."""

from typing import Any

from django.urls import reverse

from benchmarks import _scenes
from readerstudy.apps.analysis.services import start_analysis
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.studies import services
from readerstudy.apps.studies.models import Study
from readerstudy.stats import Settings
from readerstudy.stats.settings import MAX_RESAMPLES

CASES, ANALYSED_READERS = 300, 30
ANALYSES = 30


def set_up(readers: int) -> list[dict[str, Any]]:
    """Each reader's sign-in, and the addresses of their first cases."""
    _scenes.large_cohort(CASES)
    finished, study = (
        _scenes.draft_study("finished", CASES, ANALYSED_READERS),
        _scenes.draft_study("open", CASES, readers),
    )
    for one in (finished, study):
        services.open_study(one, _scenes.admin())
    _scenes.read(finished)
    return [
        {
            "session": _scenes.session_of(reader.user),
            "cases": [reverse("workstation:read", args=[one.pk]) for one in reader.assignments.all()[:5]],
        }
        for reader in study.readers.all()
    ]


def keep_analysing() -> None:
    """Queues more analyses than the run has time for."""
    for seed in range(ANALYSES):
        settings = Settings(resamples=MAX_RESAMPLES, seed=seed)
        start_analysis(Study.objects.get(slug="finished"), settings, _scenes.admin())


def stop_analysing() -> dict[str, int]:
    counts = {status: Job.objects.filter(status=status).count() for status in Job.Status.values}
    for job in Job.objects.all():
        jobs.cancel(job)
    return counts
