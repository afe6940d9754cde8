"""Runs the web server and the workers as child processes, and sweeps the jobs from outside their queues."""

import logging
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import close_old_connections

from readerstudy.apps.cases.services import require_known_key
from readerstudy.apps.jobs.registry import Queue
from readerstudy.apps.jobs.services import sweep
from readerstudy.config.celery import app
from readerstudy.errors import InputError

_SWEEP_EVERY_S = 3
_START_TIMEOUT_S = 60
_GRACE_S = 3

logger = logging.getLogger(__name__)


def web_command(host: str, port: int) -> list[str]:
    return [
        *("granian", "--interface", "wsgi", "--host", host, "--port", str(port), "--no-ws"),
        *("--workers", str(settings.WEB_PROCESSES), "--blocking-threads", "3", "--log-level", "error"),
        *("--respawn-failed-workers", "--workers-kill-timeout", "2", "readerstudy.config.wsgi:application"),
    ]


def worker_commands() -> list[list[str]]:
    return [["readerstudy", "worker", queue.value] for queue in Queue]


def require_free(host: str, port: int) -> None:
    """granian shares a port with another granian without a word, and half the requests would go there."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} of {host}: {error}. Choose another with --port."
        ) from None


def is_listening(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


class Supervisor:
    def __init__(self) -> None:
        self._children: list[subprocess.Popen[bytes]] = []
        self._swept_at = 0.0

    def start(self, commands: Sequence[Sequence[str]]) -> None:
        self._children += [subprocess.Popen([sys.executable, "-m", *command]) for command in commands]

    def run_until(self, is_over: Callable[[], bool] = lambda: False) -> None:
        while not is_over():
            time.sleep(0.1)
            if time.monotonic() - self._swept_at > _SWEEP_EVERY_S:
                self._tend()
                self._swept_at = time.monotonic()

    def wait_for_web(self, host: str, port: int) -> None:
        deadline = time.monotonic() + _START_TIMEOUT_S
        self.run_until(lambda: is_listening(host, port) or time.monotonic() > deadline)
        if not is_listening(host, port):
            raise InputError("The web server did not start. Its own message is above.")

    def stop(self) -> None:
        for child in self._children:
            child.terminate()
        deadline = time.monotonic() + _GRACE_S
        for child in self._children:
            # A job that is cut off here is sent again at the next start.
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0, deadline - time.monotonic()))
            child.kill()
            child.wait()

    def _tend(self) -> None:
        for index, child in enumerate(self._children):
            if child.poll() is not None:
                logger.warning("A process ended with status %s, and is started again.", child.returncode)
                self._children[index] = subprocess.Popen(child.args)
        try_sweep()


def try_sweep() -> bool:
    try:
        close_old_connections()
        sweep()
    except Exception:  # The database may be back by the next sweep.
        logger.exception("The sweep failed.")
        return False
    return True


@contextmanager
def supervising() -> Iterator[Supervisor]:
    """Ctrl-C or SIGTERM ends the block, and the children with it."""
    require_known_key()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if app.conf.broker_url.startswith("sqla"):
        # Workers that start together would each try to make the embedded broker's tables.
        with app.connection_for_write() as broker:
            for queue in Queue:
                broker.default_channel.queue_declare(queue.value)
    supervisor = Supervisor()
    try:
        with suppress(KeyboardInterrupt):
            yield supervisor
    finally:
        supervisor.stop()
