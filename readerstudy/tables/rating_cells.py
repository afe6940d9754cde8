"""Whole columns of a ratings file as labels, scores and truth. Each distinct cell is parsed once."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import nan
from typing import TypeVar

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
    values = {}
    for cell in dict.fromkeys(cells):
        if (value := parse(cell)) is None:
            found = f'"{cell[:40]}"' if cell else "empty"
            raise InputError(
                f"{table.name}, row {table.row_numbers[cells.index(cell)]}: {title} is {found}. {wanted}"
            )
        values[cell] = value
    return [values[cell] for cell in cells]


def labels(table: Table, key: str, optional: bool = False) -> list[str]:
    """Labels that differ only in letter case are one, under their commonest spelling, and 12.0 is 12."""
    cells = table.columns[key]
    spelling: dict[str, str] = {}
    for cell, _ in sorted(Counter(cells).items(), key=lambda item: (-item[1], item[0])):
        spelling.setdefault(cell.casefold(), cell)

    def label(cell: str) -> str | None:
        if not cell or _NO_LABEL.fullmatch(cell) or (optional and is_missing(cell)):
            return "" if optional else None
        if _WHOLE_NUMBER_IN_DISGUISE.fullmatch(cell) and (number := parse_number(cell) or 0.0).is_integer():
            return str(int(number))
        return spelling[cell.casefold()]

    return parsed(table, f"the {key}", cells, label, "Every row needs one.")


def score_value(cell: str) -> float | None:
    """NaN for a case that was not read. A yes or no call is 1 or 0."""
    if is_missing(cell):
        return nan
    number, call = parse_number(cell), parse_yes_no(cell)
    return float(call) if number is None and call is not None else number


def scores(table: Table, title: str, cells: Sequence[str]) -> list[float]:
    with_comma = [cell for cell in dict.fromkeys(cells) if "," in cell]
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
        "Give 1 or yes for diseased and 0 or no for healthy, and remove cases whose truth is unknown.",
    )
