"""Wide ratings tables, with a column of scores for each reader, each modality, or each pair of the two."""

import re
import statistics
from dataclasses import dataclass

import numpy as np

from readerstudy.errors import InputError
from readerstudy.stats.labels import listed
from readerstudy.tables import rating_cells
from readerstudy.tables.cells import is_missing, parse_number
from readerstudy.tables.reader import Header, Table

ONLY = "1"
"""The label of the reader, or the modality, in a table that names none."""
ALGORITHM_NAMES = ("algorithm", "cad", "cnn", "model")

_NUMBERED = r"(?:r|rdr|reader|rad|radiologist|rater|observer)[ _]?\d+"
_READER = re.compile(rf"(?<![^\W_])({_NUMBERED}|{'|'.join(ALGORITHM_NAMES)})(?![^\W_])", re.IGNORECASE)
_JOINS = " _.:-/|()"
_SCALE_RATIO = 2.5


@dataclass(frozen=True)
class ScoreColumn:
    reader: str
    modality: str
    scores: list[float]


def names_a_reader(header: Header) -> bool:
    known = {position for positions in header.positions.values() for position in positions}
    return any(_READER.search(title) for position, title in enumerate(header.cells) if position not in known)


def score_columns(table: Table) -> list[ScoreColumn]:
    candidates = [(title, cells) for title, cells in table.other_columns if _holds_scores(cells)]
    if not candidates or {"reader", "modality"} <= table.columns.keys():
        raise InputError(
            f"{table.name} has no scores. Name their column score or rating, or give each reader a "
            "column of numbers."
        )
    titles = [title for title, _ in candidates]
    if "reader" in table.columns:
        owners = [(ONLY, title) for title in titles]
    else:
        owners = (
            [(title, ONLY) for title in titles] if "modality" in table.columns else _split_all(table, titles)
        )
    if len(set(owners)) < len(owners):
        raise InputError(
            f'{table.name} has two columns called "{titles[owners.index(max(owners, key=owners.count))]}". '
            'Give each one header of the form "reader / modality".'
        )
    columns = [
        ScoreColumn(*owner, rating_cells.scores(table, f'the score under "{title}"', cells))
        for owner, (title, cells) in zip(owners, candidates, strict=True)
    ]
    if "reader" not in table.columns:
        _require_only_scores(table, titles, columns)
    return columns


def _holds_scores(cells: list[str]) -> bool:
    """A column of remarks is passed over. One of numbers with a slip in it is refused later, by row."""
    filled = [cell for cell in cells if not is_missing(cell)]
    readable = {cell for cell in set(filled) if rating_cells.score_value(cell) is not None}
    return 2 * sum(cell in readable for cell in filled) > len(filled) or any(map(parse_number, readable))


def _split_all(table: Table, titles: list[str]) -> list[tuple[str, str]]:
    owners = [_split(title) for title in titles]
    words = [
        re.split(f"[{re.escape(_JOINS)}]+", reader) for reader, _ in owners if not _READER.fullmatch(reader)
    ]
    starts, ends = {parts[0] for parts in words}, {parts[-1] for parts in words}
    if (
        1 < len(starts) < len(words)
        and 1 < len(ends) < len(words)
        and len(set(map(tuple, words))) == len(words)
    ):
        raise InputError(
            f"{table.name}: headers such as {listed(titles[:2])} seem to name both a reader and a modality. "
            'Write each as "reader / modality".'
        )
    return owners


def _split(title: str) -> tuple[str, str]:
    if " / " in title:
        reader, modality = title.split(" / ", 1)
        return reader.strip(), modality.strip()
    if match := _READER.search(title):
        return match[0], (title[: match.start()] + title[match.end() :]).strip(_JOINS) or ONLY
    return title, ONLY


def _require_only_scores(table: Table, titles: list[str], columns: list[ScoreColumn]) -> None:
    """A column of ages or PSA values must never be averaged in as one more reader."""
    spans = {
        title: float(np.nanmax(np.abs(column.scores)))
        for title, column in zip(titles, columns, strict=True)
        if column.reader.casefold() not in ALGORITHM_NAMES
    }
    numbered = any(re.fullmatch(_NUMBERED, column.reader, re.IGNORECASE) for column in columns)
    for title, span in spans.items():
        usual = statistics.median_low(spans.values())
        is_named = _READER.search(title) or " / " in title
        if not is_named and (numbered or not usual / _SCALE_RATIO <= span <= usual * _SCALE_RATIO):
            raise InputError(
                f'{table.name}: the column "{title}" holds numbers, but is unlike the columns of readers. '
                'Remove it or, if it does hold scores, write its header as "reader / modality".'
            )
