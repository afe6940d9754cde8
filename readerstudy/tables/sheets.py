"""A file's cells as rows of text, whether it is delimited text or a workbook.

No message here quotes the file: it may hold hospital numbers, and messages are stored.
"""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from readerstudy.errors import InputError

MAX_FILE_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_SHEET_CELLS = 30_000_000
SEPARATORS = ",;\t"
# An apostrophe before such text stops a spreadsheet from running it. The writer adds one and we remove it.
FORMULA_START = re.compile(r"'*\s*[=+\-@]")

_FURTHEST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_ZIP_START = b"PK\x03\x04"
_OLD_EXCEL_START = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Sheet:
    """One worksheet, or a text file as split by one separator."""

    rows: Callable[[], Iterator[list[str]]]
    """Starts at row 1 on each call. Empty rows are included, and cells are not yet trimmed."""
    title: str = ""
    separator: str = ""


def read_bytes(source: Path | bytes, name: str) -> bytes:
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB for a table. "
            "Remove the columns and sheets that are not needed."
        )
    content = source if isinstance(source, bytes) else source.read_bytes()
    if not content.strip():
        raise InputError(f"{name} is empty. Save or export it again.")
    return content


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP_START, _OLD_EXCEL_START))


def text_lines(content: bytes, name: str) -> Iterator[str]:
    try:
        yield from io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
    except UnicodeDecodeError:
        raise InputError(
            f'{name} is neither a workbook nor UTF-8 text. Save it as XLSX or as "CSV UTF-8".'
        ) from None


def read_sheets(source: Path | bytes, name: str) -> list[Sheet]:
    content = read_bytes(source, name)
    if is_workbook(content):
        return _worksheets(content, name)
    return [Sheet(partial(_split, content, name, mark), separator=mark) for mark in SEPARATORS]


def _split(content: bytes, name: str, separator: str) -> Iterator[list[str]]:
    """Raises csv.Error at a stray quotation mark, which would otherwise swallow the rows after it."""
    return csv.reader(text_lines(content, name), delimiter=separator, skipinitialspace=True, strict=True)


def _worksheets(content: bytes, name: str) -> list[Sheet]:
    try:
        if content.startswith(_ZIP_START):
            _require_modest_when_unpacked(content, name)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        worksheets = [workbook.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
        return [Sheet(partial(_worksheet_rows, sheet), title=sheet.name) for sheet in worksheets]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):  # The last is a zip password.
        raise InputError(
            f"{name} cannot be opened as a workbook: it is damaged, has a password, or is another kind "
            "of file. Save it again as XLSX or CSV, without a password."
        ) from None


def _require_modest_when_unpacked(content: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB for a workbook. "
                "Save the one sheet that is needed as CSV."
            )
        # calamine sets memory aside for every cell up to the furthest one, however empty the sheet.
        for member in (path for path in archive.namelist() if path.startswith("xl/worksheets/")):
            with archive.open(member) as sheet:
                furthest = _FURTHEST_CELL.search(sheet.read(4096))
            columns = (
                sum((letter - 64) * 26**i for i, letter in enumerate(furthest[1][::-1])) if furthest else 0
            )
            if furthest and columns * int(furthest[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name} has a sheet that reaches to cell {(furthest[1] + furthest[2]).decode()}, past "
                    f"the limit of {MAX_SHEET_CELLS:,} cells. Copy just the table into a new workbook."
                )


def _worksheet_rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.start is None:
        return
    # calamine yields the empty rows above the first cell, but not the empty columns to its left.
    margin = [""] * sheet.start[1]
    for row in sheet.iter_rows(preserve_errors=True):
        yield margin + [_as_text(cell) for cell in row]


def _as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.value if isinstance(cell, CellError) else str(cell)
