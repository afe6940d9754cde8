"""Ratings files: told apart by their content, read, and written as the product's own long table."""

from collections.abc import Iterator
from pathlib import Path

from readerstudy.errors import InputError
from readerstudy.stats.marks import FreeResponse
from readerstudy.stats.ratings import Rating, Ratings
from readerstudy.tables import rating_cells
from readerstudy.tables.cells import parse_yes_no
from readerstudy.tables.imrmc import is_imrmc, read_imrmc
from readerstudy.tables.jafroc import is_jafroc, read_jafroc
from readerstudy.tables.or_dbm import is_or_dbm, read_or_dbm
from readerstudy.tables.reader import Header, Table, find_header, read_below
from readerstudy.tables.sheets import is_workbook, read_bytes, read_sheets
from readerstudy.tables.wide import ALGORITHM_NAMES, ONLY, score_columns
from readerstudy.tables.writer import Cell, csv_bytes

COLUMNS = {
    "reader": ("reader id", "reader name", "rater", "observer", "radiologist"),
    "modality": ("modality id", "treatment", "treatment id", "test", "arm", "condition"),
    "case": ("case id", "case no", "case number", "exam", "exam id"),
    "truth": ("ground truth", "reference", "reference standard", "ClinSig", "disease", "outcome", "label"),
    "score": ("rating", "PI-RADS", "PI-RADS score", "Likert", "probability", "confidence"),
    "patient": ("patient id", "cluster", "cluster id", "ProxID", "subject", "subject id"),
    "lesion": ("lesion id", "finding", "finding id", "fid", "id"),
    "group": ("reader group",),
    "stratum": ("zone",),
    "algorithm": ("is algorithm",),
}


def read_ratings(source: Path | bytes, name: str) -> Ratings:
    """A long or wide table, or an iMRMC, OR-DBM or JAFROC file of ratings. `name` is only for messages."""
    data = read_study_file(source, name)
    if isinstance(data, FreeResponse):
        raise InputError(f"{name} holds free-response marks, and one score for each case is needed here.")
    return data


def read_study_file(source: Path | bytes, name: str) -> Ratings | FreeResponse:
    """As `read_ratings`, but a JAFROC workbook may also hold free-response marks."""
    content = read_bytes(source, name)
    if not is_workbook(content) and is_imrmc(content):
        return read_imrmc(content, name)
    if not is_workbook(content) and is_or_dbm(content):
        return read_or_dbm(content, name)
    sheets = read_sheets(content, name)
    if is_jafroc(sheets):
        return read_jafroc(sheets, name)
    return _from_table(find_header(sheets, name, COLUMNS, required=("truth",)), name)


def ratings_rows(ratings: Ratings) -> Iterator[tuple[Cell, ...]]:
    """The header, and then a row for each reading."""
    yield Rating.__match_args__
    for rating in ratings.rows():
        yield tuple(vars(rating).values())


def ratings_csv(ratings: Ratings) -> bytes:
    return csv_bytes(ratings_rows(ratings))


def _from_table(header: Header, name: str) -> Ratings:
    found = header.positions
    if not {"case", "patient", "lesion"} & found.keys():
        raise InputError(
            f"{name}, row {header.row_number}: the header has no column called case. Add or rename one."
        )
    is_long = "score" in found
    table = read_below(header, name, COLUMNS, keep_others=not is_long)
    fields: dict[str, list] = {"truth": rating_cells.truths(table), **_identities(table)}
    if is_long:
        fields["score"] = rating_cells.scores(table, "the score", table.columns["score"])
        row_numbers = table.row_numbers
    else:
        columns = score_columns(table)
        fields = {key: cells * len(columns) for key, cells in fields.items()}
        row_numbers = list(table.row_numbers) * len(columns)
        fields["score"] = [score for column in columns for score in column.scores]
        for key in ("reader", "modality"):
            fields.setdefault(key, [getattr(column, key) for column in columns for _ in column.scores])
    absent = [key for key in ("reader", "modality") if key not in fields]
    fields |= {key: [ONLY] * len(row_numbers) for key in absent}
    try:
        ratings = Ratings.from_columns(**fields, name=name, row_numbers=row_numbers)
    except InputError as error:
        if absent and "repeats row" in str(error):
            raise InputError(f"{error} No column is called {' or '.join(absent)}: should one be?") from None
        raise
    if "algorithm" in found:
        return ratings
    return ratings.with_algorithms(
        [c.reader for c in ratings.columns if c.reader.casefold() in ALGORITHM_NAMES]
    )


def _identities(table: Table) -> dict[str, list]:
    required = [key for key in ("reader", "modality", "case") if key in table.columns]
    optional = [key for key in ("patient", "group", "stratum") if key in table.columns]
    fields: dict[str, list] = {
        key: rating_cells.labels(table, key, key in optional) for key in required + optional
    }
    if "case" not in fields:
        # Lesions are usually numbered afresh in each patient.
        parts = [rating_cells.labels(table, key) for key in ("patient", "lesion") if key in table.columns]
        fields["case"] = ["/".join(labels) for labels in zip(*parts, strict=True)]
    if "algorithm" in table.columns:
        fields["algorithm"] = rating_cells.parsed(
            table,
            "the algorithm column",
            table.columns["algorithm"],
            lambda cell: parse_yes_no(cell or "no"),
            "It says whether the reader is an algorithm: give 1 or 0, or rename the column.",
        )
    return fields
