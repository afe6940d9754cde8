"""A findings table with its identifiers hashed, which is the only form in which one is kept."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.imaging.pseudonyms import MAX_AGE_YEARS
from readerstudy.tables.findings import FindingRow, Statement, read_findings


@dataclass(frozen=True)
class StagedRow:
    number: int
    number_key: str
    exam_uid: str
    shifted_days: list[str]
    statement: Statement
    error: str


@dataclass(frozen=True)
class StagedTable:
    columns: dict[str, int]
    rows: list[StagedRow]

    @classmethod
    def read(cls, source: Path | bytes) -> "StagedTable":
        table = read_findings(source)
        return cls(dict(table.columns), [staged(row) for row in table.rows])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "StagedTable":
        rows = [StagedRow(**row | {"statement": Statement(**row["statement"])}) for row in stored["rows"]]
        return cls(stored["columns"], rows)


def staged(row: FindingRow) -> StagedRow:
    hashes = pseudonymiser()
    number_key = hashes.number_key(row.hospital_number)
    clinical = dict(row.statement.clinical)
    if "age_years" in clinical:
        clinical["age_years"] = min(int(clinical["age_years"]), MAX_AGE_YEARS)
    return StagedRow(
        number=row.number,
        number_key=number_key,
        exam_uid=hashes.uid(row.exam_id) if row.exam_id else "",
        shifted_days=sorted(hashes.shifted(day, number_key).isoformat() for day in row.exam_days),
        statement=replace(row.statement, clinical=clinical),
        error=row.error,
    )
