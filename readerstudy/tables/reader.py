"""The product's one table reader: named columns out of a CSV file or a workbook, as people save them.

Messages give positions and the names that were expected. They never quote the file, which may hold
hospital numbers.
"""

import csv
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from readerstudy.errors import InputError
from readerstudy.tables.sheets import FORMULA_START, Sheet, read_sheets

MAX_ROWS = 5_000_000
HEADER_SEARCH_ROWS = 50
_MOST_SHARED_CELLS = 200_000

Spellings = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Row:
    number: int
    """As a spreadsheet shows it, counting title and empty rows."""
    cells: Mapping[str, str]
    """Every wanted column. One that the file lacks is empty."""


@dataclass(frozen=True)
class Table:
    name: str
    wanted: tuple[str, ...]
    columns: Mapping[str, list[str]]
    """The wanted columns that the file has, as trimmed text."""
    positions: Mapping[str, int]
    """Where each of them was found, counting from 1."""
    row_numbers: Sequence[int]
    other_columns: Sequence[tuple[str, list[str]]]
    """Header and cells of each remaining named column, where `keep_others` asked for them."""
    separator: str
    """Empty for a workbook."""

    def rows(self) -> Iterator[Row]:
        for index, number in enumerate(self.row_numbers):
            found = {key: cells[index] for key, cells in self.columns.items()}
            yield Row(number, dict.fromkeys(self.wanted, "") | found)


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    row_number: int
    cells: list[str]
    positions: dict[str, list[int]]


def read_table(source: Path | bytes, name: str, columns: Spellings, required: Collection[str]) -> Table:
    """Reads the table whose header has the `required` columns. `name` is only for messages.

    `columns` maps each wanted column to its other accepted headers, best first; its own name always counts.
    Letter case, spaces and punctuation in a header do not matter. The format is told from the content.
    """
    header = find_header(read_sheets(source, name), name, columns, required)
    return read_below(header, name, columns)


def plain_header(text: str) -> str:
    return "".join(character for character in text.casefold() if character.isalnum())


def find_header(sheets: Sequence[Sheet], name: str, columns: Spellings, required: Collection[str]) -> Header:
    def merit(header: Header) -> tuple[int, int]:
        return sum(key in header.positions for key in required), len(header.positions)

    best_of_each = [max(_candidates(sheet, columns), key=merit) for sheet in sheets]
    best = max(best_of_each, key=merit)
    missing = [key for key in required if key not in best.positions]
    if missing or not best.positions:
        expected = "; ".join(" or ".join(dict.fromkeys([key, *columns[key]])) for key in missing or columns)
        problem = (
            f"{name}, row {best.row_number}: the header lacks a column"
            if best.positions
            else f"{name}: no header was found in the first {HEADER_SEARCH_ROWS} rows"
        )
        raise InputError(f"{problem}. Add or rename columns so that it has: {expected}.")
    rivals = [str(number) for number, header in enumerate(best_of_each, 1) if merit(header) == merit(best)]
    if len(rivals) > 1 and not best.sheet.separator:
        raise InputError(
            f"{name}: sheets {' and '.join(rivals)} each hold such a table. "
            "Join them into one sheet, or keep only the one that you mean."
        )
    for key, positions in best.positions.items():
        if len(positions) > 1:
            raise InputError(
                f"{name}, row {best.row_number}: columns {positions[0] + 1} and {positions[1] + 1} both "
                f"give the {key}. Rename or remove one of them."
            )
    return best


def _candidates(sheet: Sheet, columns: Spellings) -> Iterator[Header]:
    yield Header(sheet, 0, [], {})
    spellings = {key: [plain_header(text) for text in (key, *others)] for key, others in columns.items()}
    try:
        for number, cells in enumerate(islice(sheet.rows(), HEADER_SEARCH_ROWS), 1):
            found: dict[str, list[int]] = {}
            for position, cell in enumerate(cells):
                found.setdefault(plain_header(cell), []).append(position)
            matches = {key: [found[s] for s in accepted if s in found] for key, accepted in spellings.items()}
            yield Header(sheet, number, cells, {key: places[0] for key, places in matches.items() if places})
    except csv.Error:
        return  # Quoted fields look malformed under the wrong separator.


class _TrimmedCells(dict[str, str]):
    """Trims each distinct cell once and shares the result, which keeps millions of rows small."""

    def __init__(self, from_csv: bool) -> None:
        self.from_csv = from_csv

    def __missing__(self, cell: str) -> str:
        text = cell.strip()
        if self.from_csv and text.startswith("'") and FORMULA_START.match(text):
            text = text[1:]
        if len(self) < _MOST_SHARED_CELLS:  # Continuous scores never repeat, and would only fill it.
            self[cell] = text
        return text


def read_below(
    header: Header, name: str, columns: Spellings, *, keep_others: bool = False, may_be_empty: bool = False
) -> Table:
    trimmed = _TrimmedCells(from_csv=bool(header.sheet.separator))
    wanted = {key: positions[0] for key, positions in header.positions.items()}
    others = [
        position
        for position, text in enumerate(header.cells)
        if keep_others and text.strip() and position not in wanted.values()
    ]
    kept: dict[int, list[str]] = {position: [] for position in (*wanted.values(), *others)}
    row_numbers = array("l")
    for number, cells in _data_rows(header, name):
        row_numbers.append(number)
        for position, column in kept.items():
            column.append(trimmed[cells[position]])
    if not row_numbers and not may_be_empty:
        raise InputError(f"{name} has a header in row {header.row_number} but no rows below it.")
    return Table(
        name=name,
        wanted=tuple(columns),
        columns={key: kept[position] for key, position in wanted.items()},
        positions={key: position + 1 for key, position in wanted.items()},
        row_numbers=row_numbers,
        other_columns=[(trimmed[header.cells[position]], kept[position]) for position in others],
        separator=header.sheet.separator,
    )


def _data_rows(header: Header, name: str) -> Iterator[tuple[int, list[str]]]:
    width = len(header.cells)
    number = header.row_number
    try:
        for cells in islice(header.sheet.rows(), header.row_number, None):
            number += 1
            if cells == header.cells or not "".join(cells).strip():
                continue  # Files that were joined end to end repeat their header.
            if number > MAX_ROWS:
                raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Split it.")
            if len(cells) > width and "".join(cells[width:]).strip():
                raise InputError(
                    f"{name}, row {number}: it has more cells than the header's {width}. "
                    "Put quotation marks around any value that contains the separator, or save as XLSX."
                )
            yield number, cells if len(cells) >= width else cells + [""] * (width - len(cells))
    except csv.Error:
        raise InputError(
            f"{name}, row {number + 1}: a quotation mark is not closed where its cell ends. "
            "Remove it, or save the file again from a spreadsheet."
        ) from None
