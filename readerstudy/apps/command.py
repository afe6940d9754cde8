"""The base of every command that needs the database."""

import time
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.management import BaseCommand, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from readerstudy.errors import InputError

_REPORT_EVERY_S = 2


class HomeCommand(BaseCommand):
    """Works on an empty or an older home: it brings the database up to date first."""

    _reported_at = 0.0
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        with (settings.HOME / "migration.lock").open("w") as lock:
            locks.lock(lock, locks.LOCK_EX)
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0)
        return super().execute(*args, **options)

    def say(self, message: str) -> None:
        """Progress goes to standard error, which leaves standard output to the result."""
        self.stderr.write(message, style_func=str)

    def progress(self, share: float, message: str) -> None:
        if time.monotonic() - self._reported_at > _REPORT_EVERY_S:
            self._reported_at = time.monotonic()
            self.say(f"{share:4.0%} {message}")


def empty_folder(path: Path) -> Path:
    """Makes it if need be. Old files beside a new export would pass for part of it."""
    path.mkdir(parents=True, exist_ok=True)
    if any(path.iterdir()):
        raise InputError(f"{path} is not empty. Give a new or an empty folder.")
    return path
