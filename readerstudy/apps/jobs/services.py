"""Starting, cancelling and re-sending jobs."""

import logging
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from readerstudy.apps.accounts.models import User
from readerstudy.apps.jobs import registry
from readerstudy.apps.jobs.models import Job

LEASE = timedelta(seconds=settings.JOB_LEASE_S)
MAX_ATTEMPTS = 3
TASK_NAME = "readerstudy.run_job"

logger = logging.getLogger(__name__)


def start(kind: str, subject_id: int, actor: User | None) -> Job:
    job = Job.objects.create(
        kind=kind, subject_id=subject_id, created_by=actor, lease_ends_at=timezone.now() + LEASE
    )
    transaction.on_commit(partial(_send, job))
    return job


def latest(kind: str, subject_id: int) -> Job | None:
    return Job.objects.filter(kind=kind, subject_id=subject_id).order_by("pk").last()


def cancel(job: Job) -> None:
    """A running job stops at its next step."""
    this = Job.objects.filter(pk=job.pk)
    this.filter(status=Job.Status.QUEUED).update(status=Job.Status.CANCELLED, finished_at=timezone.now())
    this.filter(status=Job.Status.RUNNING).update(cancel_requested=True)


def sweep() -> None:
    """Sends again each job whose message or worker was lost, and runs the chores."""
    now = timezone.now()
    overdue = Job.objects.filter(status__in=[Job.Status.QUEUED, Job.Status.RUNNING], lease_ends_at__lt=now)
    overdue.filter(cancel_requested=True).update(status=Job.Status.CANCELLED, finished_at=now)
    overdue.filter(attempts__gte=MAX_ATTEMPTS).update(
        status=Job.Status.FAILED,
        finished_at=now,
        message=f"The worker stopped during each of {MAX_ATTEMPTS} attempts. It may have run out of memory.",
    )
    for job in overdue:
        if overdue.filter(pk=job.pk).update(status=Job.Status.QUEUED, lease_ends_at=now + LEASE):
            _send(job)
    for chore in registry.chores():
        chore()


def _send(job: Job) -> None:
    try:
        import_string(settings.CELERY_APP).send_task(
            TASK_NAME, [job.pk], queue=registry.kind(job.kind).queue.value
        )
    except Exception:  # Each broker raises its own kinds, and the row is safe whichever it is.
        logger.warning("The broker did not take job %s; the sweep will send it again.", job.pk, exc_info=True)
