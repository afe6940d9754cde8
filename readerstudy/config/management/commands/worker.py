import os
import threading
import time
import warnings
from argparse import ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning
from django.conf import settings

from readerstudy.apps.cases.services import require_known_key
from readerstudy.apps.command import HomeCommand
from readerstudy.apps.jobs.registry import Queue
from readerstudy.config.celery import app
from readerstudy.config.processes import try_sweep

# Two trainings in one process would share torch's random state.
THREADS = {Queue.SHORT: 2, Queue.MODELS: 1}


class Command(HomeCommand):
    help = "Runs a Celery worker on one queue. `serve` starts one of each unless told otherwise."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", type=Queue, choices=list(Queue), help="short: imports and analyses.")

    def handle(self, *args: Any, queue: Queue, **options: Any) -> None:
        require_known_key()
        # On a machine that it shares with the web server, a reader's save comes first.
        os.nice(10)
        threading.Thread(target=_keep_sweeping, daemon=True).start()
        # It warns root of messages that could run code. Ours are JSON, and hold one number.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        app.Worker(
            queues=[queue.value],
            hostname=f"{queue}@%h",
            pool_cls="threads",
            concurrency=THREADS[queue],
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()


def _keep_sweeping() -> None:
    """Only a process on this machine can remove the identified files that a killed import left on it."""
    while True:
        if try_sweep():
            (settings.HOME / "worker.alive").touch()
        time.sleep(settings.JOB_LEASE_S)
