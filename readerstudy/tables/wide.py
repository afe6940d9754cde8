"""Wide ratings tables, with a column of scores for each reader, each modality, or each pair of the two."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from readerstudy.errors import InputError
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.labels import listed
from readerstudy.tables import rating_cells
from readerstudy.tables.cells import is_missing, parse_number
from readerstudy.tables.reader import Header, Table

ONLY = "1"
"""The label of the reader, or the modality, in a table that names none."""
ALGORITHM_NAMES = ("algorithm", "cad", "cnn", "model")

_NUMBERED = r"(?:r|rdr|reader|rad|radiologist|rater|observer)[ _]?\d+"
_READER = re.compile(rf"(?<![^\W_])({_NUMBERED}|{'|'.join(ALGORITHM_NAMES)})(?![^\W_])", re.IGNORECASE)
# Values that stand beside scores in a prostate study's table, some of them on the same scale.
_CLINICAL = re.compile(
    r"(?<![^\W_])(age|psad?|isup|gleason|gg{1,2}|grade|volume|size|diameter)(?![^\W_])", re.IGNORECASE
)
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


def require_no_other_readers(table: Table, scores: FloatArray) -> None:
    """Where no column names the reader, "Smith" beside "PI-RADS" may be a reader or may be anything else."""
    low, high = np.nanmin(scores, initial=np.inf), np.nanmax(scores, initial=-np.inf)
    for title, cells in table.other_columns:
        values = {rating_cells.score_value(cell) for cell in set(cells) if not is_missing(cell)}
        is_alike = len(values) > 1 and all(one is not None and low <= one <= high for one in values)
        if is_alike and not _CLINICAL.search(title):
            raise InputError(
                f'{table.name}: the column "{title}" holds numbers like the scores, and no column names the '
                "reader. Remove it or, if each such column is a reader's, name the column of scores after "
                "its reader too."
            )


def score_columns(table: Table) -> list[ScoreColumn]:
    candidates = [(title, cells) for title, cells in table.other_columns if _holds_scores(cells)]
    if not candidates or {"reader", "modality"} <= table.columns.keys():
        raise InputError(
            f"{table.name} has no scores. Name their column score or rating, or give each reader a "
            "column of numbers."
        )
    titles = [title for title, _ in candidates]
    for title in titles:
        if _CLINICAL.search(title) and not _is_named(title):
            raise _not_scores(table, title, "seems to hold a clinical value")
    if "reader" in table.columns:
        owners = [(ONLY, title) for title in titles]
    else:
        owners = (
            [(title, ONLY) for title in titles] if "modality" in table.columns else _split_all(table, titles)
        )
    readers, modalities = zip(*owners, strict=True)
    owners = list(zip(_spelled_alike(readers), _spelled_alike(modalities), strict=True))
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


def _spelled_alike(labels: Sequence[str]) -> list[str]:
    """As first spelled. "Reader 1" in one modality and "reader1" in another would be analysed as unpaired."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(re.sub(r"[\s_]", "", label.casefold()), label) for label in labels]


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
        if not _is_named(title) and (numbered or not usual / _SCALE_RATIO <= span <= usual * _SCALE_RATIO):
            raise _not_scores(table, title, "holds numbers, but is unlike the columns of readers")


def _is_named(title: str) -> bool:
    return bool(_READER.search(title)) or " / " in title


def _not_scores(table: Table, title: str, cause: str) -> InputError:
    by_column = not table.columns.keys() & {"reader", "modality"}
    cure = 'write its header as "reader / modality"' if by_column else "give the table one row a reading"
    return InputError(
        f'{table.name}: the column "{title}" {cause}. Remove it or, if it does hold scores, {cure}.'
    )
