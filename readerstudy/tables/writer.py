"""CSV and XLSX files in which text stays text, and which `read_table` reads back the same."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import count, islice
from typing import Any

import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from readerstudy.errors import InputError
from readerstudy.tables.sheets import FORMULA_START

Cell = str | int | float | bool | None
Rows = Iterable[Sequence[Cell]]

_TITLE_CHARACTERS = 31
# Those that set the columns' widths.
_FITTED_ROWS = 500


class _Sheet(Worksheet):
    """XlsxWriter does most of its work on closing, and has no other way to tell how far that has come."""

    row_done: Callable[[], None]

    def _write_row(self, *args: Any, **options: Any) -> None:
        self.row_done()
        super()._write_row(*args, **options)


def csv_bytes(rows: Rows) -> bytes:
    """The first row is the header. None and NaN become empty cells, and booleans 1 or 0."""
    output = io.StringIO()
    # Most cells are repeats. Floats stay out, since 0.0 and -0.0 are one key.
    known = cache(_csv_cell)
    csv.writer(output).writerows(
        [_csv_cell(cell) if isinstance(cell, float) else known(cell) for cell in row] for row in rows
    )
    text = output.getvalue()
    # Excel needs the byte-order mark to read UTF-8; R and pandas are better off without it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def xlsx_bytes(sheets: Mapping[str, Rows], progress: Callable[[float], None] = lambda share: None) -> bytes:
    """One worksheet for each title. The first row of each is its header."""
    listed = {title: list(rows) for title, rows in sheets.items()}
    output, done, total = io.BytesIO(), count(), 2 * sum(map(len, listed.values()))
    workbook = xlsxwriter.Workbook(output, {"in_memory": True})
    bold = workbook.add_format({"bold": True})
    for title, rows in listed.items():
        sheet = workbook.add_worksheet(re.sub(r"[\[\]:*?/\\']", " ", title)[:_TITLE_CHARACTERS], _Sheet)
        sheet.row_done = lambda: progress(next(done) / total)
        sheet.freeze_panes(1, 0)
        numbered = enumerate(rows)
        _write(sheet, islice(numbered, 1), bold)
        _write(sheet, islice(numbered, _FITTED_ROWS))
        sheet.autofit(max_width=400)
        _write(sheet, numbered)
    workbook.close()
    return output.getvalue()


def _write(sheet: _Sheet, rows: Iterable[tuple[int, Sequence[Cell]]], style: Any = None) -> None:
    for row_index, row in rows:
        sheet.row_done()
        for column, given in enumerate(row):
            if given is not None and (cell := _plain(given)) not in (None, ""):
                write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                # XlsxWriter drops or cuts what does not fit, and says so only by what it returns.
                if write(row_index, column, cell, style):
                    raise InputError(
                        f"Sheet {sheet.name}, row {row_index + 1} is more than a workbook can hold. Use CSV."
                    )


def _plain(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return int(cell)
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    return cell


def _csv_cell(given: Cell) -> Cell:
    cell = _plain(given)
    if isinstance(cell, float):
        return repr(float(cell)).removesuffix(".0")
    return f"'{cell}" if isinstance(cell, str) and FORMULA_START.match(cell) else cell
