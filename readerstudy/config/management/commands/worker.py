import warnings
from argparse import ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning

from readerstudy.apps.command import HomeCommand
from readerstudy.apps.jobs.registry import Queue
from readerstudy.config.celery import app

# Two trainings in one process would share torch's random state.
THREADS = {Queue.SHORT: 2, Queue.MODELS: 1}


class Command(HomeCommand):
    help = "Runs a Celery worker on one queue. `serve` starts one of each unless told otherwise."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", type=Queue, choices=list(Queue), help="short: imports and analyses.")

    def handle(self, *args: Any, queue: Queue, **options: Any) -> None:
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
