"""Free-response data: readers mark and score whatever they find, any number of times in a case."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import inf, isfinite
from typing import Self

import numpy as np

from readerstudy.errors import InputError
from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray
from readerstudy.stats.labels import natural_order
from readerstudy.stats.ratings import Case, Column, Ratings, require_within_limits


@dataclass(frozen=True)
class Lesion:
    """A true lesion or, with no label, a healthy case. A case whose weights are all 0 gets equal ones."""

    case: str
    label: str = ""
    weight: float = 0.0
    patient: str = ""


@dataclass(frozen=True)
class Mark:
    reader: str
    modality: str
    case: str
    lesion: str
    """The label of the lesion that it hit, or empty for a false positive."""
    score: float


@dataclass(frozen=True, eq=False)
class FreeResponse:
    """Throughout, no mark is minus infinity, and what a reader did not see is NaN."""

    highest: Ratings
    """Each case's highest mark."""
    lesion_case: IntArray
    lesion_weights: FloatArray
    lesion_scores: FloatArray
    """(columns, lesions)."""
    highest_false: FloatArray
    """(columns, cases)."""
    false_scores: tuple[FloatArray, ...]
    """Each column's false-positive marks."""

    def with_algorithms(self, readers: Sequence[str]) -> Self:
        return replace(self, highest=self.highest.with_algorithms(readers))

    def with_group(self, group: str, readers: Sequence[str]) -> Self:
        return replace(self, highest=self.highest.with_group(group, readers))

    def of_columns(self, keep: BoolArray) -> Self:
        columns = tuple(compress(self.highest.columns, keep))
        return replace(
            self,
            highest=replace(self.highest, columns=columns, scores=self.highest.scores[keep]),
            lesion_scores=self.lesion_scores[keep],
            highest_false=self.highest_false[keep],
            false_scores=tuple(compress(self.false_scores, keep)),
        )

    @classmethod
    def from_rows(
        cls,
        truth: Iterable[Lesion],
        marks: Iterable[Mark],
        read: Iterable[tuple[str, str, str]] | None = None,
    ) -> Self:
        """`read` lists every (reader, modality, case) that was seen, marked or not.

        Without it, every reader is taken to have seen every case in each modality where they made a mark.
        """
        marks, seen = list(marks), None if read is None else set(read)
        seen_cases = {case for _, _, case in seen or ()}
        cases, lesions = _cases_and_lesions([row for row in truth if seen is None or row.case in seen_cases])
        present = {(m.reader, m.modality) for m in marks} | {reading[:2] for reading in seen or ()}
        if not present:
            raise InputError("There are no marks. Add a row for each mark that a reader made.")
        if unknown := seen_cases - {case.label for case in cases}:
            raise InputError(f"Case {min(unknown)} was read, but the truth does not list it. Add it there.")
        readers, modalities = natural_order(r for r, _ in present), natural_order(m for _, m in present)
        pairs = [(reader, m) for m in modalities for reader in readers if (reader, m) in present]
        require_within_limits("The table of marks", len(pairs), len(cases) + len(lesions))
        column_of = {pair: index for index, pair in enumerate(pairs)}
        case_of = {case.label: index for index, case in enumerate(cases)}
        lesion_of = {(lesion.case, lesion.label): index for index, lesion in enumerate(lesions)}

        lesion_scores = np.full((len(pairs), len(lesions)), -inf)
        highest_false = np.full((len(pairs), len(cases)), -inf)
        false_scores: list[list[float]] = [[] for _ in pairs]
        for mark in marks:
            column, lesion = column_of[mark.reader, mark.modality], lesion_of.get((mark.case, mark.lesion))
            if not isfinite(mark.score):
                raise _refusal(mark, "has no finite score. Give one, or remove the mark.")
            if seen is not None and (mark.reader, mark.modality, mark.case) not in seen:
                raise _refusal(mark, "is on a case that is not listed as read. List it, or remove the mark.")
            if mark.case not in case_of:
                raise _refusal(mark, "is on a case that the truth does not list. Add the case there.")
            if not mark.lesion:
                case = case_of[mark.case]
                highest_false[column, case] = max(highest_false[column, case], mark.score)
                false_scores[column].append(mark.score)
            elif lesion is None:
                raise _refusal(
                    mark, f"hits lesion {mark.lesion}, which the truth does not list. Correct either."
                )
            elif lesion_scores[column, lesion] > -inf:
                raise _refusal(
                    mark, f"repeats one on lesion {mark.lesion}. Keep only one, usually the higher."
                )
            else:
                lesion_scores[column, lesion] = mark.score

        lesion_case = np.array([case_of[lesion.case] for lesion in lesions])
        highest = highest_false.copy()
        np.maximum.at(highest.T, lesion_case, lesion_scores.T)
        unseen = np.full(highest.shape, seen is not None)
        for reader, modality, label in seen or ():
            unseen[column_of[reader, modality], case_of[label]] = False
        highest[unseen] = highest_false[unseen] = lesion_scores[unseen[:, lesion_case]] = np.nan
        return cls(
            Ratings(tuple(Column(*pair) for pair in pairs), cases, highest),
            lesion_case,
            _weights(lesions, lesion_case),
            lesion_scores,
            highest_false,
            tuple(np.array(scores) for scores in false_scores),
        )


def _refusal(mark: Mark, problem: str) -> InputError:
    return InputError(
        f"A mark by reader {mark.reader} in modality {mark.modality}, case {mark.case}, {problem}"
    )


def _cases_and_lesions(truth: list[Lesion]) -> tuple[tuple[Case, ...], list[Lesion]]:
    by_case: dict[str, list[Lesion]] = {label: [] for label in natural_order(row.case for row in truth)}
    for row in truth:
        by_case[row.case].append(row)
    patients_named = any(row.patient for row in truth)
    for label, rows in by_case.items():
        labels = {row.label for row in rows}
        if len(labels) < len(rows) or (len(rows) > 1 and "" in labels):
            raise InputError(
                f"The truth lists a lesion of case {label} twice, or lists the case as both healthy and "
                "diseased. Give a healthy case one row, and a diseased case one row for each lesion."
            )
        if len({row.patient for row in rows}) > 1 or patients_named != bool(rows[0].patient):
            raise InputError(
                f"The truth does not give case {label} one patient. Name the same on each of its rows."
            )
    cases = tuple(Case(label, bool(rows[0].label), rows[0].patient) for label, rows in by_case.items())
    if len({case.truth for case in cases}) < 2:
        raise InputError("The wAFROC figure of merit needs both healthy and diseased cases. Check the truth.")
    return cases, [
        row for rows in by_case.values() for row in sorted(rows, key=lambda row: row.label) if row.label
    ]


def _weights(lesions: list[Lesion], lesion_case: IntArray) -> FloatArray:
    weights = np.array([lesion.weight for lesion in lesions], float)
    totals = np.bincount(lesion_case, weights)[lesion_case]
    # Three lesions are often typed as 0.333 each.
    wrong = (weights < 0) | ~((totals == 0) | (np.abs(totals - 1) < 0.011))
    if wrong.any():
        raise InputError(
            f"The lesion weights of case {lesions[wrong.argmax()].case} must add up to 1, and none be "
            "negative. Correct them, or set them all to 0 for equal weights."
        )
    weights[totals == 0] = 1
    return weights / np.bincount(lesion_case, weights)[lesion_case]
