"""A ready table of what the zone-specific classifiers measure, a lesion a row."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from readerstudy.errors import InputError
from readerstudy.tables import findings
from readerstudy.tables import findings_cells as cells
from readerstudy.tables.cells import parse_number, parse_yes_no
from readerstudy.tables.reader import Row, read_table

NAME = "The feature table"
ADC, T2, EARLY, MAXIMUM = "mean ADC", "T2 over urine", "early enhancement", "maximum enhancement"
TUMOUR, GLAND, DENSITY = "tumour volume", "gland volume", "PSA density"
MEASURES = {
    ADC: ("ADC", "ADC mean"),
    T2: ("normalised T2", "normalized T2", "T2 ratio", "T2 nSI"),
    EARLY: ("EE",),
    MAXIMUM: ("ME", "max enhancement"),
    TUMOUR: ("tumor volume", "lesion volume", "tumour volume ml", "tumor volume ml"),
    GLAND: ("gland volume ml", "prostate volume", "prostate volume ml"),
    DENSITY: ("PSAD",),
}
_CALLS = {f"radiologist {n}": (f"reader {n}", f"call {n}") for n in range(1, 21)}
_SHARED = (
    "patient",
    "exam id",
    "exam date",
    "position",
    "x",
    "y",
    "z",
    "zone",
    "grade group",
    "Gleason score",
)
COLUMNS = {
    **{key: findings.COLUMNS[key] for key in _SHARED},
    "truth": ("pattern 4", "Gleason 4", "Gleason pattern 4", *findings.COLUMNS["truth"]),
    "lesion_id": (),
    **MEASURES,
    **_CALLS,
}
# No tissue has an ADC under this in 1e-6 mm2/s, or over it in 1e-3 mm2/s.
_LOWEST_ADC = 10
_LARGEST = 100_000


@dataclass(frozen=True)
class MeasuresRow:
    row: findings.FindingRow
    lesion_id: str = ""
    zone: str = ""
    values: dict[str, float] = field(default_factory=dict)
    calls: tuple[bool | None, ...] = ()


def read_measures(source: Path | bytes) -> list[MeasuresRow]:
    """Raises InputError for a fault in the table as a whole. A row's own fault is in its `error`."""
    table = read_table(source, NAME, COLUMNS, required=["patient"])
    if not table.columns.keys() & MEASURES:
        raise InputError(f"{NAME} has no feature. Name its columns: {', '.join(MEASURES)}.")
    findings.require_plain_truth(table)
    radiologists = [key for key in _CALLS if key in table.columns]
    return [_measured(row, radiologists) for row in table.rows()]


def _measured(row: Row, radiologists: list[str]) -> MeasuresRow:
    given = {key: text for key, text in row.cells.items() if not cells.is_blank(text)}
    # Here a zone needs no position, and the gland's volume is no clinical value of the exam.
    read = findings.read_row(replace(row, cells={**row.cells, "zone": "", DENSITY: ""}))
    try:
        return MeasuresRow(
            read,
            row.cells["lesion_id"],
            cells.parse_zone(given["zone"]) if "zone" in given else "",
            {name: _value(name, given[name]) for name in MEASURES if name in given},
            tuple(_call(key, given[key]) if key in given else None for key in radiologists),
        )
    except InputError as refusal:
        return MeasuresRow(replace(read, error=str(refusal)))


def _value(name: str, text: str) -> float:
    number = parse_number(text)
    if name == MAXIMUM and number is not None and -1 < number < 0:
        return number
    value = cells.parse_measurement(text, name, _LARGEST)
    for _ in range(2 * (name == ADC)):
        value = round(value * 1000, 9) if value < _LOWEST_ADC else value
    return value


def _call(column: str, text: str) -> bool:
    if (call := parse_yes_no(text)) is None:
        raise InputError(f"the call of {column} must be yes or no.")
    return call
