"""Copying every row between the installation's database and a SQLite file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, islice, pairwise
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import ConnectionHandler

from readerstudy.apps.bulk import insert_rows
from readerstudy.apps.command import pending_migrations
from readerstudy.apps.jobs.models import Download
from readerstudy.apps.jobs.progress import part, tracked
from readerstudy.apps.jobs.registry import Progress

COPY = "copy"
# Django fills the first two by itself, and we use neither. A session is a sign-in, and must not travel.
_LEFT_OUT = {"auth", "contenttypes", "sessions"}
_ROWS_AT_ONCE = 2_000
_COPYING = "Copying the database"
_Copier = Callable[[type[models.Model], Progress], None]


@contextmanager
def opened(path: Path) -> Iterator[BaseDatabaseWrapper]:
    """The file as the database called COPY, brought up to this version."""
    options = {"init_command": "PRAGMA synchronous=OFF; PRAGMA secure_delete=ON"}
    described = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": options}
    connections[COPY] = copy = ConnectionHandler({"default": {}, COPY: described})[COPY]
    try:
        if pending_migrations(copy):
            call_command("migrate", database=copy.alias, skip_checks=True, verbosity=0)
        yield copy
    finally:
        copy.close()
        del connections[COPY]


@contextmanager
def snapshot(path: Path, progress: Progress) -> Iterator[BaseDatabaseWrapper]:
    """Of one moment, taken without holding up a writer."""
    progress(0, _COPYING)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])
    with opened(path) as copy:
        if connection.vendor == "sqlite":
            with copy.cursor() as cursor:
                cursor.execute("DELETE FROM django_session")
                cursor.execute("DROP TABLE IF EXISTS cache")
        else:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                replace_rows(connection, copy, progress)
        # Their files are left out.
        Download.objects.using(COPY).all().delete()
        yield copy


def replace_rows(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper, progress: Progress) -> None:
    copied = [
        one for one in apps.get_models(include_auto_created=True) if one._meta.app_label not in _LEFT_OUT
    ]
    tables = [model._meta.db_table for model in copied]
    sizes = [model._base_manager.using(source.alias).count() + 1 for model in copied]
    spans = pairwise(done / sum(sizes) for done in accumulate(sizes, initial=0))
    # Both databases check foreign keys when the transaction ends, so the order is free.
    with _table_copier(source, target) as copy_table, transaction.atomic(target.alias):
        target.ops.execute_sql_flush(target.ops.sql_flush(no_style(), [*tables, "django_session"]))
        for model, span in zip(copied, spans, strict=True):
            if isinstance(model._meta.pk, models.AutoField):
                _set_last_id(target, model, _last_id(source, model))
            copy_table(model, part(progress, *span))


@contextmanager
def _table_copier(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> Iterator[_Copier]:
    if source.vendor != target.vendor:
        yield partial(_convert_table, source, target)
        return
    with target.cursor() as cursor:

        def copy_table(model: type[models.Model], progress: Progress) -> None:
            """Between two SQLite files no row need pass through Python, which takes five times as long."""
            progress(0, _COPYING)
            table = target.ops.quote_name(model._meta.db_table)
            columns = ", ".join(map(target.ops.quote_name, _columns(model)))
            cursor.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM source.{table}")

        cursor.execute("ATTACH %s AS source", [source.settings_dict["NAME"]])
        try:
            yield copy_table
        finally:
            cursor.execute("DETACH source")


def _convert_table(
    source: BaseDatabaseWrapper,
    target: BaseDatabaseWrapper,
    model: type[models.Model],
    progress: Progress,
) -> None:
    fields = model._meta.concrete_fields
    # `connection` itself looks up the thread's own at each use, several times a value.
    database = connections[target.alias]
    table = model._base_manager.using(source.alias).order_by("pk")
    rows = table.values_list(*(field.attname for field in fields)).iterator(_ROWS_AT_ONCE)
    converted = (
        [field.get_db_prep_save(one, database) for field, one in zip(fields, row, strict=True)]
        for row in tracked(rows, table.count(), progress, _COPYING)
    )
    while batch := list(islice(converted, _ROWS_AT_ONCE)):
        insert_rows(database, model, _columns(model), batch)


def _columns(model: type[models.Model]) -> list[str]:
    return [str(field.column) for field in model._meta.concrete_fields]


def _last_id(database: BaseDatabaseWrapper, model: type[models.Model]) -> int:
    """The last that was given out. The audit trail names deleted rows too, so no id may be used again."""
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [model._meta.db_table]
            )
        return cursor.fetchone()[0] or 0


def _set_last_id(database: BaseDatabaseWrapper, model: type[models.Model], last: int) -> None:
    table = model._meta.db_table
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
        else:
            # Unlike setval, this is undone if the transaction fails.
            cursor.execute(f"ALTER TABLE {database.ops.quote_name(table)} ALTER id RESTART WITH {last + 1}")
