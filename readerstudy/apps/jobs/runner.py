"""Carries out one job, at most once however often its message comes."""

import logging
import threading
import time
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import F
from django.utils import timezone

from readerstudy.apps.files import storage_fault
from readerstudy.apps.jobs import registry
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.jobs.services import LEASE
from readerstudy.errors import InputError

_REPORT_EVERY_S = 0.5

logger = logging.getLogger(__name__)


class Stopped(BaseException):
    """The job was cancelled or given to another worker. Not an Exception, so that no handler swallows it."""


class _Attempt:
    def __init__(self, job: Job) -> None:
        # A worker that was taken for dead must not write over its successor.
        self._row = Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING, attempts=job.attempts)
        self._reported_at = 0.0
        self.ended = threading.Event()

    def report(self, share: float, message: str) -> None:
        if time.monotonic() - self._reported_at >= _REPORT_EVERY_S:
            if not self._row.filter(cancel_requested=False).update(progress=share, message=message):
                raise Stopped
            self._reported_at = time.monotonic()

    def keep_lease(self) -> None:
        while not self.ended.wait(LEASE.total_seconds() / 6):
            try:
                self._row.update(lease_ends_at=timezone.now() + LEASE)
            except DatabaseError:
                logger.warning("A job's lease could not be renewed.", exc_info=True)
            finally:
                connection.close()

    def finish(self, status: Job.Status, **fields: Any) -> None:
        self._row.update(status=status, finished_at=timezone.now(), **fields)


def run(job_id: int) -> None:
    claimed = Job.objects.filter(pk=job_id, status=Job.Status.QUEUED).update(
        status=Job.Status.RUNNING, attempts=F("attempts") + 1, lease_ends_at=timezone.now() + LEASE
    )
    if not claimed:
        return
    job = Job.objects.get(pk=job_id)
    attempt = _Attempt(job)
    threading.Thread(target=attempt.keep_lease, daemon=True).start()
    try:
        registry.kind(job.kind).work(job.subject_id, attempt.report)
    except Stopped:
        attempt.finish(Job.Status.CANCELLED, message="")
    except Exception as error:
        attempt.finish(Job.Status.FAILED, message=_explained(error, job))
    else:
        attempt.finish(Job.Status.DONE, progress=1, message="")
    finally:
        attempt.ended.set()


def _explained(error: Exception, job: Job) -> str:
    if isinstance(error, InputError):
        return str(error)
    if fault := storage_fault(error):
        return fault
    logger.exception("Job %s (%s) failed.", job.pk, job.kind)
    return f"It met an error that it did not expect. The server's log has the details, under job {job.pk}."
