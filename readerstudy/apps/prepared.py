"""Queries that are turned into SQL once. Building a simple one takes Django longer than running it.

For the few that a reader's every request needs. The rest of the code has no use for this.
"""

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any, TypeVar

from django.db import connection, models
from django.db.models.sql.compiler import SQLCompiler

Row = TypeVar("Row")


class _Slot(models.Expression):
    """Stands for an argument, and so turns up among the SQL's parameters."""

    def __init__(self, place: int, field: models.Field) -> None:
        super().__init__(field)
        self.place = place

    def as_sql(self, compiler: SQLCompiler, connection: Any) -> tuple[str, Any]:
        return "%s", (self,)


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

    @cache
    def compiled() -> tuple[models.QuerySet[Any, Row], SQLCompiler, str, Any]:
        rows = build(*(_Slot(place, field) for place, field in enumerate(fields)))
        compiler = rows.query.get_compiler(rows.db)
        sql, parameters = compiler.as_sql()
        return rows, compiler, sql, parameters

    def run(*values: Any) -> list[Row]:
        template, shared, sql, parameters = compiled()
        given = [
            field.get_db_prep_value(value, connection) for field, value in zip(fields, values, strict=True)
        ]
        filled = [given[one.place] if isinstance(one, _Slot) else one for one in parameters]
        # Copies, since each thread has a connection of its own.
        compiler, rows = copy(shared), template.all()
        vars(compiler).update(connection=connection, as_sql=lambda: (sql, filled))
        vars(rows.query).update(get_compiler=lambda *_, **__: compiler)
        return list(rows)

    return run
