"""Scores of anyone's own model, from a table. Only the numbers are kept, and no message quotes a cell."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from readerstudy.apps.cases.models import Finding
from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.apps.predictions.inputs.subjects import lesion_id
from readerstudy.errors import InputError
from readerstudy.stats.labels import listed
from readerstudy.tables import findings as findings_table
from readerstudy.tables.cells import is_missing, parse_number
from readerstudy.tables.findings_cells import parse_position
from readerstudy.tables.reader import Row, read_table
from readerstudy.tables.writer import Cell

NAME = "The score table"
WITHIN_MM = 2.0
_AXES = ("x", "y", "z")
_COLUMNS = {
    "score": ("probability", "prediction", "likelihood", "risk", "output"),
    "lesion_id": (),
    "case": (),
    **{key: findings_table.COLUMNS[key] for key in ("patient", "position", *_AXES)},
}


def blank_rows(cases: Mapping[str, Finding]) -> Iterator[Sequence[Cell]]:
    """A table to fill in. cases: the findings by their labels."""
    yield ["case", "lesion_id", "patient", *_AXES, "zone", "score"]
    for label, finding in cases.items():
        yield [
            label,
            lesion_id(finding),
            finding.exam.patient.pseudonym,
            *finding.position_lps_mm,
            finding.zone,
            None,
        ]


def read_scores(source: Path | bytes, cases: Mapping[str, Finding]) -> dict[int, float]:
    """One for each case, by its finding's id. Rows about other findings are passed over."""
    table = read_table(source, NAME, _COLUMNS, required=["score"])
    if not table.columns.keys() & {"lesion_id", "case", "patient"}:
        raise InputError(
            f"{NAME} does not say whose scores these are. Add a column: case, lesion_id or patient."
        )
    if len(table.row_numbers) > findings_table.MAX_ROWS:
        raise InputError(f"{NAME} has more than the limit of {findings_table.MAX_ROWS:,} rows.")
    index = _Index(cases)
    scores: dict[int, tuple[int, float]] = {}
    for row in table.rows():
        try:
            finding = index.named_by(row)
            if finding is None or is_missing(row.cells["score"]):
                continue
            if (value := parse_number(row.cells["score"])) is None:
                raise InputError("the score must be a plain number, higher for more suspicious.")
            first, earlier = scores.setdefault(finding.pk, (row.number, value))
            if earlier != value:
                raise InputError(f"it gives the finding of row {first} another score. Keep one of them.")
        except InputError as refusal:
            raise InputError(f"{NAME}, row {row.number}: {refusal}") from None
    if unscored := [label for label, finding in cases.items() if finding.pk not in scores]:
        raise InputError(
            f"{NAME} has no score for {len(unscored)} of the {len(cases)} cases: {listed(unscored)}. "
            "Add their rows, or fill in the blank table. Where rows name patients, check their numbers, and "
            f"that positions are LPS and within {WITHIN_MM:g} mm."
        )
    return {pk: value for pk, (_, value) in scores.items()}


class _Index:
    def __init__(self, cases: Mapping[str, Finding]) -> None:
        self._by_label = {label.casefold(): finding for label, finding in cases.items()}
        self._by_id = {lesion_id(finding).casefold(): finding for finding in cases.values()}
        self._wanted = {finding.pk for finding in cases.values()}
        # With the findings outside the study, so that a row about one of those is not taken for a case.
        self._by_patient = defaultdict(list)
        exams = {finding.exam_id for finding in cases.values()}
        for finding in Finding.objects.filter(exam__in=exams).select_related("exam__patient"):
            patient = finding.exam.patient
            for key in (patient.pseudonym.casefold(), patient.number_key):
                self._by_patient[key].append(finding)

    def named_by(self, row: Row) -> Finding | None:
        """Another system's case numbers or lesion ids may look like ours, so the patient comes first."""
        cells = row.cells
        named = self._by_id.get(cells["lesion_id"].casefold()) or self._by_label.get(cells["case"].casefold())
        if not cells["patient"]:
            return named
        own = self._by_patient.get(cells["patient"].casefold()) or self._by_patient.get(
            pseudonymiser().number_key(cells["patient"]), []
        )
        position = (
            [cells["position"]] if cells["position"] else [cells[axis] for axis in _AXES if cells[axis]]
        )
        if own and position:
            place = parse_position(*position)
            own = [finding for finding in own if math.dist(finding.position_lps_mm, place) <= WITHIN_MM]
        if named in own:
            return named
        if len(own) > 1 and self._wanted & {finding.pk for finding in own}:
            raise InputError(
                f"it fits several of the patient's findings. Add its {'case' if position else 'position'}."
            )
        return next((finding for finding in own if finding.pk in self._wanted), None)
