"""A table of biopsy tracks, each between two points, and of biopsy points."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from readerstudy.errors import InputError
from readerstudy.tables import findings
from readerstudy.tables.findings_cells import Position, is_blank, parse_position
from readerstudy.tables.reader import Row, read_table

NAME = "The table of tracks"
_AXES = ("x", "y", "z")
_START = ("start", "tip", "position", "pos")
_END = ("end", "base")
_SHARED = ("patient", "exam id", "exam date", "zone", "truth", "grade group", "Gleason score", "basis")
COLUMNS = {
    **{key: findings.COLUMNS[key] for key in (*_SHARED, "PI-RADS")},
    "track": ("track id", "core id", "needle id"),
    "start": _START,
    "end": _END,
    **{f"start {axis}": (*(f"{name} {axis}" for name in _START), axis) for axis in _AXES},
    **{f"end {axis}": tuple(f"{name} {axis}" for name in _END) for axis in _AXES},
}


@dataclass(frozen=True)
class TrackRow:
    row: findings.FindingRow
    """Its position is the track's middle."""
    points_lps_mm: tuple[Position, ...] = ()
    name: str = ""
    """Rows of one exam that share it are tracings of one track."""


def read_tracks(source: Path | bytes) -> list[TrackRow]:
    """Raises InputError for a fault in the table as a whole. A row's own fault is in its `error`."""
    table = read_table(source, NAME, COLUMNS, required=["patient"])
    if "start" not in table.columns and "start x" not in table.columns:
        raise InputError(f"{NAME} has no positions. Add columns named start and end, or position for points.")
    findings.require_plain_truth(table)
    return [_track(row) for row in table.rows()]


def _track(row: Row) -> TrackRow:
    try:
        start, end = (_point(row.cells, name) for name in ("start", "end"))
        if start is None:
            raise InputError("it has no start. Give three numbers, in LPS millimetres.")
    except InputError as refusal:
        return TrackRow(findings.FindingRow(row.number, row.cells["patient"], error=str(refusal)))
    middle = " ".join(repr((a + b) / 2) for a, b in zip(start, end or start, strict=True))
    read = findings.read_row(replace(row, cells={**row.cells, "position": middle}))
    return TrackRow(read, (start, end) if end else (start,), row.cells["track"].casefold())


def _point(cells: Mapping[str, str], name: str) -> Position | None:
    for keys in ([name], [f"{name} {axis}" for axis in _AXES]):
        if given := [cells[key] for key in keys if not is_blank(cells[key])]:
            return parse_position(*given)
    return None
