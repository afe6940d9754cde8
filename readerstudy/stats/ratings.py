"""The ratings table: what every reader, human or algorithm, made of every case."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from readerstudy.errors import InputError
from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray
from readerstudy.stats.labels import encode, listed

MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000


@dataclass(frozen=True)
class Rating:
    """One reading. A higher score is more suspicious. A case is what was scored, such as a lesion."""

    reader: str
    modality: str
    case: str
    truth: bool
    score: float
    patient: str = ""
    group: str = ""
    stratum: str = ""
    algorithm: bool = False


@dataclass(frozen=True)
class Column:
    reader: str
    modality: str
    group: str = ""
    algorithm: bool = False


@dataclass(frozen=True)
class Case:
    label: str
    truth: bool
    patient: str = ""
    stratum: str = ""


@dataclass(frozen=True)
class Counts:
    diseased_cases: int
    healthy_cases: int
    patients: int
    diseased_patients: int
    """Those with a diseased case. One who also has a healthy case counts in both classes."""
    healthy_patients: int
    missing_readings: int
    """Cases that a column has no score for, whether by design or not."""


@dataclass(frozen=True, eq=False)
class Ratings:
    columns: tuple[Column, ...]
    cases: tuple[Case, ...]
    scores: FloatArray
    """(columns, cases), NaN where the case was not read."""
    simulated: bool = False
    """Every result and file made from the table then says so."""

    @cached_property
    def truth(self) -> BoolArray:
        return np.array([case.truth for case in self.cases], bool)

    @cached_property
    def patient(self) -> IntArray:
        """Each case's patient, numbered in the order of the cases, so that pseudonyms change no result."""
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(case.patient or case.label, len(numbers)) for case in self.cases])

    @cached_property
    def read(self) -> BoolArray:
        return ~np.isnan(self.scores)

    def counts(self) -> Counts:
        truth, patient = self.truth, self.patient
        return Counts(
            diseased_cases=int(truth.sum()),
            healthy_cases=int((~truth).sum()),
            patients=len(np.unique(patient)),
            diseased_patients=len(np.unique(patient[truth])),
            healthy_patients=len(np.unique(patient[~truth])),
            missing_readings=int(np.isnan(self.scores).sum()),
        )

    def rows(self) -> Iterator[Rating]:
        for column, scores in zip(self.columns, self.scores, strict=True):
            for index in np.flatnonzero(~np.isnan(scores)):
                case = self.cases[index]
                yield Rating(
                    *(column.reader, column.modality, case.label, case.truth, float(scores[index])),
                    *(case.patient, column.group, case.stratum, column.algorithm),
                )

    def of_cases(self, keep: BoolArray) -> Self:
        cases = tuple(case for case, kept in zip(self.cases, keep, strict=True) if kept)
        return replace(self, cases=cases, scores=self.scores[:, keep])

    def of_columns(self, keep: BoolArray) -> Self:
        """Cases that no remaining column has read go too."""
        columns = tuple(column for column, kept in zip(self.columns, keep, strict=True) if kept)
        remaining = replace(self, columns=columns, scores=self.scores[keep])
        return remaining.of_cases(np.asarray(remaining.read.any(axis=0)))

    def with_algorithms(self, readers: Sequence[str]) -> Self:
        self._require_readers(readers)
        columns = [replace(c, algorithm=True) if c.reader in readers else c for c in self.columns]
        return replace(self, columns=tuple(columns))

    def with_group(self, group: str, readers: Sequence[str]) -> Self:
        self._require_readers(readers)
        columns = [replace(c, group=group) if c.reader in readers else c for c in self.columns]
        return replace(self, columns=tuple(columns))

    def _require_readers(self, readers: Sequence[str]) -> None:
        known = dict.fromkeys(column.reader for column in self.columns)
        if unknown := [reader for reader in readers if reader not in known]:
            raise InputError(f"There is no reader {listed(unknown)}. The readers are {listed(known)}.")

    @classmethod
    def from_rows(cls, rows: Iterable[Rating]) -> Self:
        rows = list(rows)
        return cls.from_columns(*([getattr(row, key) for row in rows] for key in Rating.__match_args__))

    @classmethod
    def from_columns(
        cls,
        reader: Iterable[object],
        modality: Iterable[object],
        case: Iterable[object],
        truth: ArrayLike,
        score: ArrayLike,
        patient: Iterable[object] | None = None,
        group: Iterable[object] | None = None,
        stratum: Iterable[object] | None = None,
        algorithm: ArrayLike | None = None,
        *,
        name: str = "The ratings table",
        row_numbers: Sequence[int] | None = None,
    ) -> Self:
        """From one sequence for each field of `Rating`, such as a data frame's. A NaN score was not read."""
        scores = np.asarray(score, float)
        rows = _Rows(name, range(1, len(scores) + 1) if row_numbers is None else row_numbers)
        if np.isnan(scores).all():
            raise InputError(f"{name} holds no scores.")
        rows.refuse(np.isinf(scores), "the score is infinite. Give a number, or leave it empty.")
        readers, modalities = rows.labels("reader", reader), rows.labels("modality", modality)
        cases = rows.labels("case", case)

        pairs, column_index = np.unique(
            modalities.index * len(readers.names) + readers.index, return_inverse=True
        )
        require_within_limits(name, len(pairs), len(cases.names))
        rows.refuse_repeats(column_index * len(cases.names) + cases.index, readers, modalities, cases)
        matrix = np.full((len(pairs), len(cases.names)), np.nan)
        matrix[column_index, cases.index] = scores

        truths = rows.one_for_each(cases, rows.flags("truth", truth))
        patients = rows.one_for_each(cases, rows.optional("patient", patient, all_or_none=True))
        strata = rows.one_for_each(cases, rows.optional("stratum", stratum))
        groups = rows.one_for_each(readers, rows.optional("group", group))
        flags = np.zeros(len(scores)) if algorithm is None else algorithm
        algorithms = rows.one_for_each(readers, rows.flags("algorithm", flags))
        columns = [
            Column(readers.names[r], modalities.names[m], groups[r], algorithms[r] == "1")
            for m, r in zip(*np.divmod(pairs, len(readers.names)), strict=True)
        ]
        all_cases = [
            Case(label, truths[i] == "1", patients[i], strata[i]) for i, label in enumerate(cases.names)
        ]
        return cls(tuple(columns), tuple(all_cases), matrix).of_cases(~np.isnan(matrix).all(axis=0))


def require_within_limits(name: str, columns: int, cases: int) -> None:
    if columns > MAX_COLUMNS or columns * cases > MAX_CELLS:
        raise InputError(
            f"{name} has {columns:,} pairs of reader and modality, and {cases:,} cases. The limits are "
            f"{MAX_COLUMNS:,} pairs, and {MAX_CELLS:,} pairs times cases. Are its columns named rightly?"
        )


@dataclass(frozen=True)
class _Field:
    kind: str
    names: tuple[str, ...]
    index: IntArray

    def at(self, row: int) -> str:
        return self.names[self.index[row]]


@dataclass(frozen=True)
class _Rows:
    """The checks on a table's rows, each naming the first row at fault."""

    name: str
    numbers: Sequence[int]

    def refuse(self, faulty: BoolArray, problem: str) -> None:
        if faulty.any():
            raise InputError(f"{self.name}, row {self.numbers[int(faulty.argmax())]}: {problem}")

    def optional(self, kind: str, values: Iterable[object] | None, all_or_none: bool = False) -> _Field:
        if values is None:
            return _Field(kind, ("",), np.zeros(len(self.numbers), np.intp))
        # A data frame marks an empty cell by None or NaN.
        texts = [v if isinstance(v, str) else "" if v is None or v != v else str(v) for v in values]
        field = self._whole(_Field(kind, *encode(texts)))
        if all_or_none and any(field.names):
            self._require_filled(field)
        return field

    def labels(self, kind: str, values: Iterable[object]) -> _Field:
        field = self.optional(kind, values)
        self._require_filled(field)
        return field

    def flags(self, kind: str, values: ArrayLike) -> _Field:
        field = self._whole(_Field(kind, ("0", "1"), (np.asarray(values) == 1).astype(np.intp)))
        self.refuse(np.asarray(values) != field.index, f"the {kind} must be 1 or 0, True or False.")
        return field

    def _whole(self, field: _Field) -> _Field:
        if len(field.index) != len(self.numbers):
            raise InputError(
                f"{self.name} has {len(self.numbers)} scores but {len(field.index)} of {field.kind}."
            )
        return field

    def _require_filled(self, field: _Field) -> None:
        if "" in field.names:
            self.refuse(
                field.index == field.names.index(""), f"the {field.kind} is empty. Fill it in on every row."
            )

    def one_for_each(self, owner: _Field, field: _Field) -> list[str]:
        first = np.full(len(owner.names), len(self.numbers))
        np.minimum.at(first, owner.index, np.arange(len(self.numbers)))
        differs = field.index != field.index[first][owner.index]
        row = int(differs.argmax())
        earlier = first[owner.index[row]]
        self.refuse(
            differs,
            f'{owner.kind} {owner.at(row)} has {field.kind} "{field.at(row)}" here, but '
            f'"{field.at(earlier)}" in row {self.numbers[earlier]}. Correct one of them, or give each '
            f"{owner.kind} a label of its own.",
        )
        return [field.at(row) for row in first]

    def refuse_repeats(self, cell: IntArray, readers: _Field, modalities: _Field, cases: _Field) -> None:
        repeated = np.bincount(cell)[cell] > 1
        if repeated.any():
            first, second = np.flatnonzero(cell == cell[repeated.argmax()])[:2]
            raise InputError(
                f"{self.name}, row {self.numbers[second]}: it repeats row {self.numbers[first]}. Reader "
                f"{readers.at(first)} has two scores for case {cases.at(first)} in modality "
                f"{modalities.at(first)}. Remove the duplicate, or give each lesion and each reading "
                "session a label of its own."
            )
