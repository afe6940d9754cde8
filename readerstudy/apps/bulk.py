"""Many rows into a table, where `bulk_create` is too slow or would stamp them with the present time."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper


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
