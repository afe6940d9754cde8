"""A table of findings, truth and clinical values. A row with no position is about the whole exam."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from readerstudy.errors import InputError
from readerstudy.tables import findings_cells as cells
from readerstudy.tables.cells import parse_number
from readerstudy.tables.reader import Row, Table, read_table

NAME = "The table"
MAX_ROWS = 100_000
COLUMNS = {
    "patient": ("patient id", "ProxID", "hospital number", "MRN", "patient number", "patient no"),
    "exam id": ("study id", "study instance uid"),
    "exam date": ("MRI date", "study date", "scan date", "date of MRI"),
    "position": ("pos", "position LPS", "position LPS mm", "LPS", "LPS position", "pos LPS"),
    "x": ("pos l", "pos x", "x mm", "x LPS", "LPS x", "L"),
    "y": ("pos p", "pos y", "y mm", "y LPS", "LPS y", "P"),
    "z": ("pos s", "pos z", "z mm", "z LPS", "LPS z", "S"),
    "zone": ("lesion zone", "prostate zone"),
    "truth": ("ClinSig", "significant", "clinically significant", "csPCa", "case csPCa", "label"),
    "grade group": (
        "ggg",
        "GG",
        "ISUP",
        "ISUP grade",
        "ISUP grade group",
        "Gleason grade group",
        "case ISUP",
    ),
    "Gleason score": ("Gleason", "GS"),
    "basis": ("truth basis", "reference standard", "histopath type"),
    "PI-RADS": ("clinical PI-RADS", "reported PI-RADS", "PI-RADS score"),
    "age": ("patient age", "age years"),
    "PSA": ("PSA ng ml",),
    "prostate volume": ("prostate volume ml", "gland volume"),
    "PSA density": ("PSAD",),
}
# For each clinical value, its column and its largest plausible value.
CLINICAL = {
    "age_years": ("age", 120),
    "psa_ng_ml": ("PSA", 20_000),
    "prostate_volume_ml": ("prostate volume", 1_000),
    "psa_density": ("PSA density", 1_000),
}
_AXES = ("x", "y", "z")
_TRUTHS = ("truth", "grade group", "Gleason score")


@dataclass(frozen=True)
class Statement:
    """What a row says, apart from whom it says it of."""

    position_lps_mm: cells.Position | None = None
    zone: str = ""
    stated_significant: bool | None = None
    grade_group: int | None = None
    basis: str = ""
    reported_category: int | None = None
    clinical: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class FindingRow:
    number: int
    hospital_number: str
    exam_id: str = ""
    exam_days: frozenset[date] = frozenset()
    statement: Statement = Statement()
    error: str = ""


@dataclass(frozen=True)
class FindingsTable:
    columns: Mapping[str, int]
    """Where each column that was recognised lies, from 1."""
    rows: list[FindingRow]


def read_findings(source: Path | bytes) -> FindingsTable:
    """Raises InputError for a fault in the table as a whole. A row's own fault is in its `error`."""
    table = read_table(source, NAME, COLUMNS, required=["patient"])
    _require_usable(table)
    return FindingsTable(table.positions, [read_row(row) for row in table.rows()])


def _require_usable(table: Table) -> None:
    found = table.columns.keys()
    has_position = "position" in found or found >= set(_AXES)
    if len(table.row_numbers) > MAX_ROWS:
        raise InputError(f"{NAME} has more than the limit of {MAX_ROWS:,} rows. Split it.")
    # Without their positions, findings would be taken for statements about the whole gland.
    if not has_position and found & {"zone", *_AXES}:
        raise InputError(f"{NAME} has no position. Add a column named position, or three named x, y and z.")
    if not has_position and not found & {*_TRUTHS, *(column for column, _ in CLINICAL.values())}:
        raise InputError(f"{NAME} has no column to import. It needs a position and a zone, a truth or a PSA.")
    if has_position and "zone" not in found and not found & {*_TRUTHS, "PI-RADS"}:
        raise InputError(f"{NAME} has positions but no zone. Add a column named zone.")
    require_plain_truth(table)


def require_plain_truth(table: Table) -> None:
    for number, truth in zip(table.row_numbers, table.columns.get("truth", ()), strict=False):
        if parse_number(truth) not in (None, 0, 1):
            raise InputError(
                f"{table.name}, row {number}: the truth is a number other than 0 or 1, so a 1 in that column "
                "may not mean yes. If it holds grade groups, name it grade group."
            )


def read_row(row: Row) -> FindingRow:
    given = {column: text for column, text in row.cells.items() if not cells.is_blank(text)}
    patient = row.cells["patient"]
    try:
        if not patient:
            raise InputError("it names no patient.")
        days = cells.parse_days(given["exam date"]) if "exam date" in given else ()
        return FindingRow(row.number, patient, given.get("exam id", ""), frozenset(days), _statement(given))
    except InputError as error:
        return FindingRow(row.number, patient, error=str(error))


def _statement(given: Mapping[str, str]) -> Statement:
    axes = [given[axis] for axis in _AXES if axis in given]
    position = [given["position"]] if "position" in given else axes
    if "zone" in given and not position:
        raise InputError("it has a zone but no position.")
    truth = cells.parse_truth(given["truth"]) if "truth" in given else None
    grade_groups = set() if truth is None or isinstance(truth, bool) else {truth}
    for column, parse in (("grade group", cells.parse_grade_group), ("Gleason score", cells.parse_gleason)):
        if column in given:
            grade_groups.add(parse(given[column]))
    if len(grade_groups) > 1:
        raise InputError("its Gleason score and its grade group disagree.")
    return Statement(
        position_lps_mm=cells.parse_position(*position) if position else None,
        zone=cells.parse_zone(given["zone"]) if "zone" in given else "",
        stated_significant=truth if isinstance(truth, bool) else None,
        grade_group=grade_groups.pop() if grade_groups else None,
        basis=cells.parse_basis(given["basis"]) if "basis" in given else "",
        reported_category=cells.parse_category(given["PI-RADS"]) if "PI-RADS" in given and position else None,
        clinical={
            name: cells.parse_measurement(given[column], column, largest)
            for name, (column, largest) in CLINICAL.items()
            if column in given
        },
    )
