"""Whole columns of a ratings file as labels, scores and truth."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import nan
from typing import TypeVar, cast

from readerstudy.errors import InputError
from readerstudy.tables.cells import is_missing, parse_number, parse_yes_no
from readerstudy.tables.reader import Table

T = TypeVar("T")

_TRUTH_WORDS = {
    **dict.fromkeys(("diseased", "abnormal", "cancer", "malignant", "significant", "present"), True),
    **dict.fromkeys(("healthy", "normal", "benign", "not significant", "insignificant", "absent"), False),
}
_WHOLE_NUMBER_IN_DISGUISE = re.compile(r"\d+[.,]0+|\d([.,]\d+)?[eE]\+\d\d", re.ASCII)
_NO_LABEL = re.compile(r"nan|n/a|#[a-z/0]+[!?]|#n/a", re.IGNORECASE)
_PERHAPS_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def parsed(
    table: Table, title: str, cells: Sequence[str], parse: Callable[[str], T | None], wanted: str
) -> list[T]:
    values = list(map(lru_cache(maxsize=1024)(parse), cells))
    if None in values:
        index = values.index(None)
        found = f'"{cells[index][:40]}"' if cells[index] else "empty"
        raise InputError(f"{table.name}, row {table.row_numbers[index]}: {title} is {found}. {wanted}")
    return cast(list[T], values)


def labels(table: Table, key: str, optional: bool = False) -> list[str]:
    """Labels that look alike, or differ only in letter case, are one, under their commonest spelling."""
    cells = table.columns[key]
    spellings: dict[str, str] = {}
    merged: dict[str, str | None] = {}
    for cell, _ in sorted(Counter(cells).items(), key=lambda item: (-item[1], item[0])):
        text = _as_it_looks(cell)
        if not text or _NO_LABEL.fullmatch(text) or (optional and is_missing(text)):
            merged[cell] = "" if optional else None
        else:
            merged[cell] = spellings.setdefault(text.casefold(), text)
    return parsed(table, f"the {key}", cells, merged.get, "Every row needs one.")


def _as_it_looks(cell: str) -> str:
    words = unicodedata.normalize("NFKC", cell).split()
    text = "".join(filter(str.isprintable, " ".join(words)))
    number = parse_number(text) if _WHOLE_NUMBER_IN_DISGUISE.fullmatch(text) else None
    return str(int(number)) if number is not None and number.is_integer() else text


def score_value(cell: str) -> float | None:
    """NaN for a case that was not read. A yes or no call is 1 or 0."""
    if (number := parse_number(cell)) is not None:
        return number
    call = parse_yes_no(cell)
    return nan if is_missing(cell) else None if call is None else float(call)


def scores(table: Table, title: str, cells: Sequence[str]) -> list[float]:
    with_comma = [cell for cell in cells if "," in cell]
    if with_comma and table.separator != ";" and all(map(_PERHAPS_THOUSANDS.fullmatch, with_comma)):
        row = table.row_numbers[cells.index(with_comma[0])]
        raise InputError(
            f'{table.name}, row {row}: the comma in "{with_comma[0]}" may mark decimals or thousands. '
            "Write scores with a decimal point and no thousands separator."
        )
    return parsed(table, title, cells, score_value, "Give a number, or leave it empty if it was not read.")


def truths(table: Table) -> list[bool]:
    return parsed(
        table,
        "the truth",
        table.columns["truth"],
        lambda cell: _TRUTH_WORDS.get(cell.casefold(), parse_yes_no(cell)),
        "Give 1 or yes for diseased and 0 or no for healthy, and remove totals, remarks and unknown cases.",
    )
