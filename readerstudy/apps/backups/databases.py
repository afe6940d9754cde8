"""Copying every row between the installation's database and a SQLite file."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import ConnectionHandler

from readerstudy.apps.command import pending_migrations
from readerstudy.apps.jobs.registry import Progress

COPY = "copy"
# Django fills the first two by itself, and we use neither. A session is a sign-in, and must not travel.
_LEFT_OUT = {"auth", "contenttypes", "sessions"}
_ROWS_AT_ONCE = 2_000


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
        yield copy


def replace_rows(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper, progress: Progress) -> None:
    copied = [
        one for one in apps.get_models(include_auto_created=True) if one._meta.app_label not in _LEFT_OUT
    ]
    tables = [model._meta.db_table for model in copied]
    # Both databases check foreign keys when the transaction ends, so the order is free.
    with transaction.atomic(target.alias):
        target.ops.execute_sql_flush(target.ops.sql_flush(no_style(), [*tables, "django_session"]))
        for done, model in enumerate(copied):
            progress(done / len(copied), "Copying the database")
            if isinstance(model._meta.pk, models.AutoField):
                _set_last_id(target, model, _last_id(source, model))
            _copy_table(model, source, target)


def _copy_table(model: type[models.Model], source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """In SQL, since `bulk_create` would stamp each row with the present time."""
    fields, quote = model._meta.concrete_fields, target.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    )
    table = model._base_manager.using(source.alias).order_by("pk")
    rows = table.values_list(*(field.attname for field in fields)).iterator(_ROWS_AT_ONCE)
    with target.cursor() as cursor:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            cursor.executemany(
                insert,
                [
                    [field.get_db_prep_save(one, target) for field, one in zip(fields, row, strict=True)]
                    for row in batch
                ],
            )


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
