"""CSV and XLSX files in which text stays text, and which `read_table` reads back the same."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import xlsxwriter

from readerstudy.errors import InputError
from readerstudy.tables.sheets import FORMULA_START

Cell = str | int | float | bool | None
Rows = Iterable[Sequence[Cell]]

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS, _TITLE_CHARACTERS = 1_048_576, 16_384, 32_767, 31
# Those that set the columns' widths.
_FITTED_ROWS = 500


def csv_bytes(rows: Rows) -> bytes:
    """The first row is the header. None and NaN become empty cells, and booleans 1 or 0."""
    output = io.StringIO()
    csv.writer(output).writerows([_csv_cell(_plain(cell)) for cell in row] for row in rows)
    text = output.getvalue()
    # Excel needs the byte-order mark to read UTF-8; R and pandas are better off without it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def xlsx_bytes(sheets: Mapping[str, Rows]) -> bytes:
    """One worksheet for each title. The first row of each is its header."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for title, rows in sheets.items():
            sheet = workbook.add_worksheet(re.sub(r"[\[\]:*?/\\']", " ", title)[:_TITLE_CHARACTERS])
            sheet.freeze_panes(1, 0)
            numbered = enumerate(rows)
            _write(sheet, islice(numbered, 1), bold)
            _write(sheet, islice(numbered, _FITTED_ROWS))
            sheet.autofit(max_width=400)
            _write(sheet, numbered)
    return output.getvalue()


def _write(sheet: Any, rows: Iterable[tuple[int, Sequence[Cell]]], style: Any = None) -> None:
    for row_index, row in rows:
        _require_fit(sheet.name, row_index, row)
        for column, cell in enumerate(map(_plain, row)):
            if cell is not None and cell != "":
                write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                write(row_index, column, cell, style)


def _plain(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return int(cell)
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    return cell


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return repr(float(cell)).removesuffix(".0")
    return f"'{cell}" if isinstance(cell, str) and FORMULA_START.match(cell) else cell


def _require_fit(title: str, row_index: int, row: Sequence[Cell]) -> None:
    """XlsxWriter drops what does not fit and raises nothing."""
    too_long = any(isinstance(cell, str) and len(cell) > _CELL_CHARACTERS for cell in row)
    if too_long or row_index >= _SHEET_ROWS or len(row) > _SHEET_COLUMNS:
        raise InputError(f"Sheet {title}, row {row_index + 1} is more than a workbook can hold. Use CSV.")
