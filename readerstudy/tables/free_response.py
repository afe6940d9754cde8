"""Free-response tables: the truth with a row for each lesion, and the marks with a row for each mark."""

from math import isnan
from pathlib import Path

from readerstudy.stats.marks import FreeResponse, Lesion, Mark
from readerstudy.tables import rating_cells
from readerstudy.tables.reader import Table, read_table

TRUTH_COLUMNS = {"case": ("case id",), "lesion": ("lesion id",), "weight": (), "patient": ("patient id",)}
MARK_COLUMNS = {
    "reader": ("reader id",),
    "modality": ("modality id",),
    "case": ("case id",),
    "lesion": ("lesion id",),
    "score": ("rating", "LL rating", "TP rating", "NL rating", "FP rating"),
}


def read_free_response(
    marks: Path | bytes, marks_name: str, truth: Path | bytes, truth_name: str
) -> FreeResponse:
    """In both tables, lesion 0 is no lesion: a healthy case, or a false-positive mark."""
    return FreeResponse.from_rows(
        lesions_of(read_table(truth, truth_name, TRUTH_COLUMNS, required=("case", "lesion"))),
        marks_of(read_table(marks, marks_name, MARK_COLUMNS, required=MARK_COLUMNS)),
    )


def lesions_of(table: Table) -> list[Lesion]:
    empty = [""] * len(table.row_numbers)
    weights = rating_cells.scores(table, "the weight", table.columns.get("weight", empty))
    patients = rating_cells.labels(table, "patient", optional=True) if "patient" in table.columns else empty
    rows = zip(rating_cells.labels(table, "case"), _lesion_labels(table), weights, patients, strict=True)
    return [
        Lesion(case, label, 0 if isnan(weight) else weight, patient) for case, label, weight, patient in rows
    ]


def marks_of(table: Table) -> list[Mark]:
    readers, modalities, cases = (rating_cells.labels(table, key) for key in ("reader", "modality", "case"))
    scores = rating_cells.scores(table, "the score", table.columns["score"])
    return list(map(Mark, readers, modalities, cases, _lesion_labels(table), scores))


def _lesion_labels(table: Table) -> list[str]:
    if "lesion" not in table.columns:
        return [""] * len(table.row_numbers)
    return ["" if label == "0" else label for label in rating_cells.labels(table, "lesion")]
