"""The OR-DBM MRMC and LABMRMC text format (.lrc).

A title; the first reader's name; the modalities in quotation marks; L or S for each, as large or small scores
mean disease. Each reader has healthy cases, a line with *, diseased cases and another *. A # ends the file.
"""

import re
from collections.abc import Iterator

from readerstudy.errors import InputError
from readerstudy.stats.ratings import Rating, Ratings
from readerstudy.tables.cells import parse_number
from readerstudy.tables.sheets import text_lines

Lines = Iterator[tuple[int, str]]

_QUOTED = re.compile(r'"([^"]*)"')
_START = re.compile(rb'[\r\n][ \t]*"[^\r\n]*"\s+[LS](?:[ \t]+[LS])*[ \t]*[\r\n]', re.IGNORECASE)


def is_or_dbm(content: bytes) -> bool:
    return bool(_START.search(content, endpos=5_000))


def read_or_dbm(content: bytes, name: str) -> Ratings:
    lines = [(number, line.strip()) for number, line in enumerate(text_lines(content, name), 1)]
    body = [(number, line) for number, line in lines[1:] if line]
    modalities = [title.strip() for title in _QUOTED.findall(body[1][1])] if len(body) > 2 else []
    directions = body[2][1].upper().split() if modalities else []
    if not modalities or len(directions) != len(modalities) or set(directions) - {"L", "S"}:
        raise InputError(
            f"{name} must begin with a title, a reader's name, the modalities in quotation marks, and "
            "L or S for each."
        )
    signs = [1 if direction == "L" else -1 for direction in directions]
    rows: list[Rating] = []
    sizes: dict[bool, int] = {}
    remaining = iter([body[0], *body[3:]])
    for number, reader in remaining:
        if reader.startswith("#"):
            break
        for truth in (False, True):
            block = list(_block(remaining, name, len(modalities)))
            if sizes.setdefault(truth, len(block)) != len(block):
                raise InputError(
                    f"{name}, line {number}: reader {reader} has {len(block)} "
                    f"{'diseased' if truth else 'healthy'} cases, and the first reader {sizes[truth]}. In "
                    "this format every reader scores every case."
                )
            rows += [
                Rating(reader, modality, str(case), truth, sign * score)
                for case, scores in enumerate(block, 1 + truth * sizes[False])
                for modality, sign, score in zip(modalities, signs, scores, strict=True)
            ]
    return Ratings.from_rows(rows)


def _block(lines: Lines, name: str, modalities: int) -> Iterator[list[float]]:
    for number, line in lines:
        if line.startswith("*"):
            return
        scores = [score for word in line.split()[:modalities] if (score := parse_number(word)) is not None]
        if len(scores) < modalities:
            raise InputError(f"{name}, line {number}: it must begin with {modalities} scores, or be a *.")
        yield scores
    raise InputError(
        f"{name} ends in the middle of a reader's cases, before their closing *. Is it cut short?"
    )
