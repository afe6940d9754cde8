"""Ratings files: told apart by their content, read, and written as the product's own long table."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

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
from readerstudy.tables.wide import (
    ALGORITHM_NAMES,
    ONLY,
    names_a_reader,
    require_no_other_readers,
    score_columns,
)
from readerstudy.tables.writer import Cell, csv_bytes

COLUMNS = {
    "reader": ("reader id", "reader name", "rater", "observer", "radiologist"),
    "modality": ("modality id", "treatment", "treatment id", "test", "arm", "condition"),
    "case": ("case id", "case no", "case number", "exam", "exam id"),
    "truth": ("ground truth", "reference", "reference standard", "ClinSig", "disease", "outcome", "label"),
    "score": ("rating", "PI-RADS", "PI-RADS score", "Likert", "probability", "confidence"),
    "patient": (
        *("patient id", "cluster", "cluster id", "ProxID", "subject", "subject id"),
        *("patient number", "patient no", "patient nr", "patient code", "pat id", "pt id", "PID"),
        *("hospital number", "MRN", "pseudonym", "participant", "participant id"),
    ),
    "lesion": ("lesion id", "finding", "finding id", "fid", "id"),
    "group": ("reader group",),
    "stratum": ("zone",),
    "algorithm": ("is algorithm",),
    "simulated": (),
}
_OPTIONAL = ("patient", "group", "stratum")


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
    try:
        header = find_header(sheets, name, COLUMNS, required=("truth",))
    except InputError as error:
        if "truth" not in str(error):
            raise
        raise InputError(
            f"{error} Free-response marks need their table of lesions as a second file."
        ) from None
    return _from_table(header, name)


def ratings_rows(ratings: Ratings) -> Iterator[tuple[Cell, ...]]:
    """The header, and then a row for each reading."""
    yield (*Rating.__match_args__, *["simulated"] * ratings.simulated)
    for rating in ratings.rows():
        yield (*vars(rating).values(), *[True] * ratings.simulated)


def ratings_csv(ratings: Ratings) -> bytes:
    return csv_bytes(ratings_rows(ratings))


def _from_table(header: Header, name: str) -> Ratings:
    if not {"case", "patient", "lesion"} & header.positions.keys():
        raise InputError(
            f"{name}, row {header.row_number}: the header has no column called case. Add or rename one."
        )
    # Beside a column called CNN or R2, one called PI-RADS is just one more reader.
    is_long = "score" in header.positions and ("reader" in header.positions or not names_a_reader(header))
    fields = _long(header, name) if is_long else _wide(header, name)
    absent = [key for key in ("reader", "modality") if key not in fields]
    fields |= {key: [ONLY] * len(fields["score"]) for key in absent}
    simulated = any(map(parse_yes_no, set(fields.pop("simulated"))))
    try:
        ratings = replace(Ratings.from_columns(**fields, name=name), simulated=simulated)
    except InputError as error:
        if absent and "repeats row" in str(error):
            raise InputError(f"{error} No column is called {' or '.join(absent)}: should one be?") from None
        raise
    if "algorithm" in header.positions:
        return ratings
    return ratings.with_algorithms(
        [c.reader for c in ratings.columns if c.reader.casefold() in ALGORITHM_NAMES]
    )


def _long(header: Header, name: str) -> dict[str, Any]:
    table = read_below(header, name, COLUMNS, keep_others="reader" not in header.positions)
    scores = np.array(rating_cells.scores(table, "the score", table.columns["score"]))
    require_no_other_readers(table, scores)
    return {"score": scores, **_all_but_scores(table)}


def _wide(header: Header, name: str) -> dict[str, Any]:
    positions = {key: places for key, places in header.positions.items() if key != "score"}
    table = read_below(replace(header, positions=positions), name, COLUMNS, keep_others=True)
    of_rows, columns = _all_but_scores(table), score_columns(table)
    return {
        "reader": [column.reader for column in columns for _ in column.scores],
        "modality": [column.modality for column in columns for _ in column.scores],
        "score": np.concatenate([column.scores for column in columns]),
    } | {key: cells * len(columns) for key, cells in of_rows.items()}


def _all_but_scores(table: Table) -> dict[str, Any]:
    fields: dict[str, Any] = {"row_numbers": table.row_numbers, "truth": rating_cells.truths(table)}
    fields["simulated"] = table.columns.get("simulated", [])
    for key in ("reader", "modality", "case", *_OPTIONAL):
        if key in table.columns and (key not in _OPTIONAL or any(table.columns[key])):
            fields[key] = rating_cells.labels(table, key, optional=key in _OPTIONAL)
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
