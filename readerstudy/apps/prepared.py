"""Queries that are turned into SQL once. Building a simple one takes Django longer than running it.

For the few that a reader's every request needs. The rest of the code has no use for this.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.sql.compiler import SQLCompiler

from readerstudy.apps.bulk import insert_rows

Row = TypeVar("Row")


class _Slot(models.Expression):
    """Stands for an argument, and so turns up among the SQL's parameters."""

    def __init__(self, place: int, field: models.Field) -> None:
        super().__init__(field)
        self.place = place

    def as_sql(self, compiler: SQLCompiler, connection: Any) -> tuple[str, Any]:
        return "%s", (self,)


class _Query:
    """Django still runs it and makes the rows, with a compiler that repeats its first answers."""

    def __init__(self, template: models.QuerySet[Any, Any], connection: BaseDatabaseWrapper) -> None:
        # Unlike the query set, this keeps no rows from one run to the next.
        self._rows: Any = template._iterable_class(template)
        self._compiler = compiler = template.query.get_compiler(connection=connection)
        self._sql, self._parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, _, _ in compiler.select])
        vars(compiler).update(get_converters=lambda _: converters)
        vars(template.query).update(get_compiler=lambda *_, **__: compiler)

    def rows(self, given: list[Any]) -> list[Any]:
        filled = [given[one.place] if isinstance(one, _Slot) else one for one in self._parameters]
        vars(self._compiler).update(as_sql=lambda: (self._sql, filled))
        return list(self._rows)


def prepared(
    build: Callable[..., models.QuerySet[Any, Row]], *fields: models.Field
) -> Callable[..., Row | None]:
    """As `prepared_rows`, for the first row or None."""
    rows = prepared_rows(lambda *slots: build(*slots)[:1], *fields)
    return lambda *values: next(iter(rows(*values)), None)


def prepared_rows(
    build: Callable[..., models.QuerySet[Any, Row]], *fields: models.Field
) -> Callable[..., list[Row]]:
    """A function from values of these fields to the query's rows. `build` gets stand-ins for them."""

    def run(*values: Any) -> list[Row]:
        # Each thread has a connection of its own, and so a query of its own.
        connection = connections[DEFAULT_DB_ALIAS]
        queries = vars(connection).setdefault("prepared_queries", {})
        if run not in queries:
            queries[run] = _Query(build(*map(_Slot, range(len(fields)), fields)), connection)
        return queries[run].rows(
            [field.get_db_prep_value(value, connection) for field, value in zip(fields, values, strict=True)]
        )

    return run


def insert(row: models.Model) -> None:
    """As `save`, but the row does not learn its id: SQLite would hold its write lock until that was read."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    values = [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields]
    insert_rows(connection, type(row), [str(field.column) for field in fields], [values])
