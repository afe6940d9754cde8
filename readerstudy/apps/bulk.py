"""Writing many rows, where Django's usual ways would keep other writers waiting for seconds."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

Row = TypeVar("Row", bound=models.Model)


def insert_rows(
    database: BaseDatabaseWrapper, model: type[models.Model], columns: Sequence[str], rows: Iterable[Any]
) -> None:
    """rows: with values as the database takes them, which a field's `get_db_prep_save` gives."""
    quote = database.ops.quote_name
    names, places = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
    with database.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({places})", list(rows)
        )


def update_rows(model: type[Row], rows: Iterable[Row], fields: Sequence[str]) -> None:
    """As `bulk_update`, which builds an expression for each value. The rows must still be in the table."""
    model._base_manager.bulk_create(rows, update_conflicts=True, unique_fields=["pk"], update_fields=fields)
