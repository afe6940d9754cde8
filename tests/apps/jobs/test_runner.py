import errno
from datetime import timedelta

import pytest
from django.utils import timezone

from readerstudy.apps.jobs import registry, runner, services
from readerstudy.apps.jobs.models import Job
from readerstudy.errors import InputError

pytestmark = pytest.mark.django_db


@pytest.fixture
def start(monkeypatch):
    def start_job(work):
        monkeypatch.setitem(registry._kinds, "test", registry.Kind(work, registry.Queue.SHORT))
        return services.start("test", 7, None)

    return start_job


def let_lease_end():
    Job.objects.update(lease_ends_at=timezone.now() - timedelta(seconds=1))
    services.sweep()


def die(*_):
    raise SystemExit


def test_a_message_that_comes_twice_runs_once(start):
    subjects = []
    job = start(lambda subject, progress: subjects.append(subject))
    runner.run(job.pk), runner.run(job.pk)
    assert (subjects, Job.objects.get().status) == ([7], "done")


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("One class only."), "One class only."),
        (OSError(errno.ENOSPC, ""), "disk is full"),
        (KeyError("private"), "log"),
    ],
)
def test_a_failure_is_explained_without_its_internals(start, error, shown):
    def work(*_):
        raise error

    runner.run(start(work).pk)
    job = Job.objects.get()
    assert job.status == "failed"
    assert shown in job.message
    assert "private" not in job.message


def test_a_cancelled_job_stops_at_its_next_step(start):
    steps = []

    def work(_, progress):
        services.cancel(Job.objects.get())
        progress(0.5, "step")
        steps.append("after")

    runner.run(start(work).pk)
    assert (steps, Job.objects.get().status) == ([], "cancelled")


def test_a_job_that_kills_its_worker_is_sent_again_but_not_for_ever(start):
    job, statuses = start(die), []
    for _ in range(services.MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            runner.run(job.pk)
        let_lease_end()
        statuses.append(Job.objects.get().status)
    assert statuses == ["queued", "queued", "failed"]


def test_a_worker_that_was_taken_for_dead_cannot_finish_the_job(start):
    runner.run(start(lambda *_: let_lease_end()).pk)
    assert Job.objects.get().status == "queued"
