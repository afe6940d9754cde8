"""The product's real commands and server, on a home of their own."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass(frozen=True)
class Product:
    home: Path

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"READERSTUDY_HOME": str(self.home)}

    def run(self, *arguments: str | Path) -> str:
        command = [sys.executable, "-m", "readerstudy", *arguments]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def call(self, module: str, function: str, *arguments: Any) -> Any:
        """Runs a function with Django set up on this home. Its arguments and its result are JSON values."""
        code = f"import json, {module} as m; print(json.dumps(m.{function}(*{arguments!r})))"
        return json.loads(self.run("shell", "--no-imports", "-c", code))

    @contextmanager
    def serving(self, *options: str) -> Iterator[int]:
        """Yields the port."""
        port = free_port()
        command = [sys.executable, "-m", "readerstudy", "serve", "--port", str(port), *options]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                next(line for line in server.stdout or () if "is running at" in line)
                yield port
            finally:
                server.terminate()
