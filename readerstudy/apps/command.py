"""The base of every command that needs the database."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.files.storage import default_storage
from django.core.management import BaseCommand, call_command
from django.db import OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from readerstudy.apps.files import storage_fault
from readerstudy.errors import InputError
from readerstudy.progress_lines import ProgressLines


class HomeCommand(BaseCommand):
    """Works on an empty or an older home: it brings the database up to date first."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            with _alone():
                _bring_up_to_date(self.say)
            return super().execute(*args, **options)
        except (OperationalError, OSError) as error:
            if fault := storage_fault(error):
                raise InputError(fault) from error
            if isinstance(error, OSError):
                raise
            raise InputError(f"The database cannot be used: {error}") from error

    def say(self, message: str) -> None:
        """Progress goes to standard error, which leaves standard output to the result."""
        self.stderr.write(message, style_func=str)

    def loading(self) -> None:
        """Comes before an import of the statistics or the models, which takes most of a second."""
        self.progress(0, "Starting")

    @cached_property
    def progress(self) -> ProgressLines:
        return ProgressLines(self.say)


@contextmanager
def _alone() -> Iterator[None]:
    """Processes that start together take turns, on one machine or on several."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(hashtext('readerstudy migration'))")
            yield  # If this fails the process ends, and its lock with it.
            cursor.execute("SELECT pg_advisory_unlock_all()")
    else:
        with (settings.HOME / "migration.lock").open("w") as lock:
            locks.lock(lock, locks.LOCK_EX)
            yield


def _bring_up_to_date(say: Callable[[str], None]) -> None:
    if pending_migrations(connection):
        say("Bringing the database up to date")
        call_command("createcachetable", verbosity=0)
        call_command("migrate", verbosity=0)
    if settings.BUCKET:
        default_storage.prepare()  # type: ignore[attr-defined]


def pending_migrations(database: BaseDatabaseWrapper) -> bool:
    executor = MigrationExecutor(database)
    if executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
        raise InputError("These data were written by a later version of ReaderStudy. Install that version.")
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def empty_folder(path: Path) -> Path:
    """Makes it if need be. Old files beside a new export would pass for part of it."""
    path.mkdir(parents=True, exist_ok=True)
    if any(path.iterdir()):
        raise InputError(f"{path} is not empty. Give a new or an empty folder.")
    return path
