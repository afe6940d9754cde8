"""The product as users run it: real commands and a real server, in a home of their own."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

MANAGE = Path(__file__).parents[2] / "manage.py"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Product:
    def __init__(self, home, manage=MANAGE, **environment):
        self.home, self.manage = home, manage
        self.log = home.with_name(home.name + ".log")
        self.environment = os.environ | {"READERSTUDY_HOME": str(home), "PYTHONUNBUFFERED": "1"} | environment
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)
        self.url = self.server = None

    def run(self, *arguments, check=True):
        command = [sys.executable, self.manage, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == 0 or not check, done.stderr
        return done

    def python(self, code):
        """Runs code with Django set up on this home, and returns what it prints."""
        return self.run("shell", "--no-imports", "-c", code).stdout

    def printed(self, pattern):
        """Waits for the server to print something."""

        def found():
            assert self.server.poll() is None, self.log.read_text()
            return re.search(pattern, self.log.read_text())

        return wait_for(found, 400)[0]

    @contextmanager
    def serving(self, command="serve", *options, port=None):
        port = port or free_port()
        self.url = f"http://127.0.0.1:{port}"
        with self.log.open("w") as log:
            self.server = subprocess.Popen(
                [sys.executable, self.manage, command, "--port", str(port), *options],
                env=self.environment,
                cwd=self.home.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            self.printed("is running at")
            yield self
        finally:
            self.server.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.server.wait(15)
            with suppress(ProcessLookupError):
                os.killpg(self.server.pid, signal.SIGKILL)
