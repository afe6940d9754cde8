"""The FDA's iMRMC format: free text, BEGIN DATA:, and rows of reader, case, modality and score."""

import re
from dataclasses import replace

from readerstudy.errors import InputError
from readerstudy.stats.ratings import Ratings
from readerstudy.stats.wording import SIMULATED
from readerstudy.tables import rating_cells
from readerstudy.tables.exchange import for_other_programs, single_words
from readerstudy.tables.reader import Header, read_below
from readerstudy.tables.sheets import read_sheets

_BEGIN = re.compile(rb"(?:^|[\r\n]|\xef\xbb\xbf)[ \t]*BEGIN DATA", re.IGNORECASE)
_FIELDS = ("reader", "case", "modality", "score")


def is_imrmc(content: bytes) -> bool:
    return bool(_BEGIN.search(content, endpos=100_000))


def read_imrmc(content: bytes, name: str) -> Ratings:
    front, data = _BEGIN.split(content, maxsplit=1)
    # Empty lines stand in for the front matter, which may be anything, and keep the rows' numbers.
    skipped = len((front + b"\n").splitlines()) if front.strip() else 0
    by_commas = read_sheets(b"\n" * skipped + b"BEGIN DATA" + data, name)[0]
    header = Header(by_commas, skipped + 1, list(_FIELDS), {key: [i] for i, key in enumerate(_FIELDS)})
    table = read_below(header, name, dict.fromkeys(_FIELDS, ()))
    readers, cases, modalities = (rating_cells.labels(table, key) for key in _FIELDS[:3])
    scores = rating_cells.scores(table, "the score", table.columns["score"])

    truth: dict[str, float] = {}
    readings = []
    for row, modality in enumerate(modalities):
        if modality.casefold() != "truth" and (readers[row], modality) != ("-1", "0"):
            readings.append(row)
        elif scores[row] not in (0, 1) or truth.setdefault(cases[row], scores[row]) != scores[row]:
            raise InputError(
                f"{name}, row {table.row_numbers[row]}: case {cases[row]} needs one truth, 0 or 1."
            )
    for row in readings:
        if cases[row] not in truth:
            raise InputError(
                f"{name}, row {table.row_numbers[row]}: case {cases[row]} has no truth. "
                f'Add the row "truth,{cases[row]},truth,0", or with 1 if it is diseased.'
            )
    ratings = Ratings.from_columns(
        reader=[readers[row] for row in readings],
        modality=[modalities[row] for row in readings],
        case=[cases[row] for row in readings],
        truth=[truth[cases[row]] for row in readings],
        score=[scores[row] for row in readings],
        name=name,
        row_numbers=[table.row_numbers[row] for row in readings],
    )
    return replace(ratings, simulated=SIMULATED.encode() in front.splitlines())


def imrmc_bytes(ratings: Ratings) -> bytes:
    """The format has no patients, groups or strata, so iMRMC will take every case as independent."""
    words = single_words(case.label for case in ratings.cases)
    ratings = replace(
        for_other_programs(ratings),
        cases=tuple(replace(case, label=words[case.label]) for case in ratings.cases),
    )
    lines = [
        "Ratings written by ReaderStudy",
        *[SIMULATED] * ratings.simulated,
        f"N0:{(~ratings.truth).sum()}",
        f"N1:{ratings.truth.sum()}",
        f"NR:{len({column.reader for column in ratings.columns})}",
        f"NM:{len({column.modality for column in ratings.columns})}",
        "BEGIN DATA:",
        *(f"truth,{case.label},truth,{case.truth:d}" for case in ratings.cases),
        *(f"{row.reader},{row.case},{row.modality},{row.score!r}" for row in ratings.rows()),
    ]
    return "\n".join([*lines, ""]).encode()
