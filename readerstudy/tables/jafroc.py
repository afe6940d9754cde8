"""JAFROC workbooks, as RJafroc reads them: sheets TRUTH, FP or NL, and TP or LL."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from readerstudy.errors import InputError
from readerstudy.stats.marks import FreeResponse, Lesion, Mark
from readerstudy.stats.ratings import Rating, Ratings
from readerstudy.stats.wording import SIMULATED
from readerstudy.tables.exchange import for_other_programs
from readerstudy.tables.free_response import MARK_COLUMNS, TRUTH_COLUMNS, lesions_of, marks_of
from readerstudy.tables.reader import Spellings, Table, find_header, plain_header, read_below
from readerstudy.tables.sheets import Sheet
from readerstudy.tables.writer import Cell, xlsx_bytes

_TRUTH, _FALSE, _TRUE = ("truth",), ("fp", "nl"), ("tp", "ll")


def is_jafroc(sheets: Sequence[Sheet]) -> bool:
    titles = {plain_header(sheet.title) for sheet in sheets}
    return all(titles.intersection(accepted) for accepted in (_TRUTH, _FALSE, _TRUE))


def read_jafroc(sheets: Sequence[Sheet], name: str) -> Ratings | FreeResponse:
    def table(titles: Sequence[str], columns: Spellings, required: Collection[str]) -> Table:
        sheet = next(sheet for sheet in sheets if plain_header(sheet.title) in titles)
        where = f"{name}, sheet {sheet.title}"
        return read_below(
            find_header([sheet], where, columns, required), where, columns, may_be_empty=titles != _TRUTH
        )

    truth = table(_TRUTH, {**TRUTH_COLUMNS, "paradigm": ()}, ("case", "lesion"))
    lesions = lesions_of(truth)
    false_columns = {key: others for key, others in MARK_COLUMNS.items() if key != "lesion"}
    marks = marks_of(table(_FALSE, false_columns, false_columns)) + marks_of(
        table(_TRUE, MARK_COLUMNS, MARK_COLUMNS)
    )
    paradigm, design, *_ = [*(cell.upper() for cell in truth.columns.get("paradigm", [])[:2]), "", ""]
    if paradigm not in ("", "ROC", "FROC") or (paradigm == "FROC" and design.startswith("SPLIT")):
        raise InputError(f"{name}: its paradigm is not one that can be read: ROC, or fully crossed FROC.")
    data = FreeResponse.from_rows(lesions, marks)
    if paradigm == "FROC" or not _one_score_a_case(lesions, marks):
        if paradigm == "ROC":
            raise InputError(
                f"{name} says that it is ROC, but a case has two scores from one reader, several lesions, "
                "or a false positive although it is diseased. Remove those rows, or set the paradigm to "
                "FROC."
            )
        return data
    if paradigm != "ROC" and np.isinf(data.highest.scores).any():
        return data  # The older layout states no paradigm, but only free response leaves cases unmarked.
    ratings = Ratings.from_rows(Rating(m.reader, m.modality, m.case, bool(m.lesion), m.score) for m in marks)
    return replace(ratings, simulated=any(sheet.title == SIMULATED for sheet in sheets))


def _one_score_a_case(lesions: Sequence[Lesion], marks: Sequence[Mark]) -> bool:
    label = {lesion.case: lesion.label for lesion in lesions}
    readings = {(mark.reader, mark.modality, mark.case) for mark in marks}
    return (
        len(label) == len(lesions)
        and len(readings) == len(marks)
        and all(m.lesion == label[m.case] for m in marks)
    )


def jafroc_bytes(ratings: Ratings, progress: Callable[[float], None] = lambda share: None) -> bytes:
    """The format has no patients, groups or strata, and its cases are numbered in the table's order."""
    ratings = for_other_programs(ratings)
    readers, modalities = (
        list(dict.fromkeys(getattr(column, key) for column in ratings.columns))
        for key in ("reader", "modality")
    )
    if np.isnan(ratings.scores).any() or len(ratings.columns) < len(readers) * len(modalities):
        raise InputError(
            "A JAFROC workbook needs every reader to have scored every case in every modality. "
            "Write an iMRMC file, which allows missing readings."
        )
    number = {case.label: index for index, case in enumerate(ratings.cases, 1)}
    true: list[list[Cell]] = [["ReaderID", "ModalityID", "CaseID", "LesionID", "TP_Rating"]]
    false: list[list[Cell]] = [["ReaderID", "ModalityID", "CaseID", "FP_Rating"]]
    for row in ratings.rows():
        (true if row.truth else false).append(
            [row.reader, row.modality, number[row.case], *[1] * row.truth, row.score]
        )
    truth: list[list[Cell]] = [["CaseID", "LesionID", "Weight", "ReaderID", "ModalityID", "Paradigm"]]
    paradigm = iter(["ROC", "FCTRL"])
    for case in sorted(ratings.cases, key=lambda case: case.truth):
        truth.append(
            [
                number[case.label],
                case.truth,
                case.truth,
                ",".join(readers),
                ",".join(modalities),
                next(paradigm, None),
            ]
        )
    sheets = {"TP": true, "FP": false, "TRUTH": truth}
    return xlsx_bytes({**sheets, SIMULATED: [[SIMULATED]]} if ratings.simulated else sheets, progress)
