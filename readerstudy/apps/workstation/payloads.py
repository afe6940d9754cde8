"""All that the reading page is told. Nothing else of a case reaches a reader.

A series is named by its place in the case, since a database id would show which cases share an exam.
"""

import base64
import json
from collections.abc import Sequence
from itertools import product
from typing import Any
from uuid import UUID

import numpy as np
from django.urls import reverse

from readerstudy import pirads
from readerstudy.apps.cases.models import Exam, Series
from readerstudy.apps.reading.models import SEQUENCE_OF_ROLE, Reading, ReadingForm, Revision
from readerstudy.apps.studies.availability import released_by, unread_waits
from readerstudy.apps.studies.feedback import feedback_on
from readerstudy.apps.studies.models import Aid, Assignment, Protocol, Study, StudyCase, StudyReader
from readerstudy.imaging.geometry import FloatArray, Grid
from readerstudy.imaging.roles import Role

_SCORES = (*pirads.SCORES, None)
CATEGORIES = {
    json.dumps(scores, separators=(",", ":")): pirads.category(*scores)
    for scores in product(pirads.ZONES, _SCORES, _SCORES, (True, False, None))
}
"""By [zone, t2, dwi, dce] as JavaScript writes it."""


def sitting_payload(assignment: Assignment, form: ReadingForm) -> dict[str, Any]:
    reader = assignment.reader
    if assignment.submitted_at:
        unread = _entries(reader, {assignment.pk}, "workstation:correction:read")
    else:
        unread = _entries(reader, {pk for pk, wait in unread_waits(form.study, reader).items() if not wait})
    return {
        "marks_lesions": form.study.task == Study.Task.DETECT,
        "categories": CATEGORIES,
        "sectors": pirads.SECTORS,
        "max_lesions": pirads.MAX_LESIONS,
        "large_lesion_mm": pirads.LARGE_LESION_MM,
        "total": reader.assignments.count(),
        "read": reader.assignments.exclude(submitted_at=None).count(),
        "unread": unread,
        "first": case_payload(assignment, form),
    }


def case_payload(assignment: Assignment, form: ReadingForm) -> dict[str, Any]:
    case = assignment.case
    opening = opening_position_lps_mm(case)
    latest, first_look = assignment.revisions.last(), _first_look(assignment)
    return {
        "position": assignment.position,
        "opening_lps_mm": opening.tolist(),
        "clinical": _clinical_values(case.exam, form),
        "series": [series_payload(series, opening) for series in form.shown_series(assignment)],
        "revision": revision_payload(latest) if latest else None,
        "is_training": case.is_training,
        "decides_next": case.is_training or (_is_sequential(assignment) and first_look is None),
        "first_look": first_look,
        "aid": _aid_payload(Aid.objects.get(case=case)) if assignment.arm.is_aided else None,
    }


def outcome_payload(submitted: Assignment) -> dict[str, Any]:
    return {
        "released": _entries(submitted.reader, set(released_by(submitted))),
        "feedback": feedback_on(submitted),
    }


def revision_payload(revision: Revision) -> dict[str, Any]:
    return {"number": revision.number, "writer": revision.writer, "answer": revision.answer}


def opening_position_lps_mm(case: StudyCase) -> FloatArray:
    """The given finding or, without one, the middle of the axial T2, which the scan was planned around."""
    if case.finding:
        return np.array(case.finding.position_lps_mm)
    return middle_lps_mm(case.exam.preferred_series()[Role.T2_AXIAL].grid)


def middle_lps_mm(grid: Grid) -> FloatArray:
    columns, rows, slices = grid.size
    return grid.position_lps_mm([(columns - 1) / 2, (rows - 1) / 2, slices // 2])


def _nearest_first(series: Series, position_lps_mm: FloatArray) -> list[int]:
    """The order in which the series' slices are sent."""
    nearest = series.grid.index(position_lps_mm)[2]
    return sorted(range(series.size[2]), key=lambda index: abs(index - nearest))


def voxels_payload(series: Series, opening_lps_mm: FloatArray) -> bytes:
    slices = series.packed_slices()
    return b"".join(slices[index] for index in _nearest_first(series, opening_lps_mm))


def _entries(reader: StudyReader, ids: set[UUID], view: str = "workstation:read") -> list[dict[str, Any]]:
    places = reader.assignments.values_list("id", "position") if ids else ()
    return [{"url": reverse(view, args=[pk]), "position": position} for pk, position in places if pk in ids]


def _is_sequential(assignment: Assignment) -> bool:
    return assignment.reader.study.protocol.design == Protocol.Design.SEQUENTIAL


def _first_look(assignment: Assignment) -> dict[str, Any] | None:
    """In a sequential design, the reader's own locked answer, which their second look starts from."""
    if not _is_sequential(assignment):
        return None
    return (
        Reading.objects.filter(
            assignment__reader=assignment.reader_id,
            assignment__case=assignment.case_id,
            assignment__session=assignment.session,
            assignment__arm__lt=assignment.arm_id,
        )
        .values_list("revision__answer", flat=True)
        .first()
    )


def _aid_payload(aid: Aid) -> dict[str, Any]:
    overlay = overlay_payload(aid.size, aid.affine, aid.strengths) if aid.size else None
    return {"category": aid.category, "overlay": overlay}


def overlay_payload(size: Sequence[int], affine: Any, deflated: bytes | memoryview) -> dict[str, Any]:
    strengths = base64.b64encode(deflated).decode()
    return {"size": size, "to_index": np.linalg.inv(affine).tolist(), "strengths": strengths}


def series_payload(series: Series, opening_lps_mm: FloatArray) -> dict[str, Any]:
    role = Role(series.role)
    return {
        "role": role,
        "label": role.label,
        "sequence": SEQUENCE_OF_ROLE[role],
        "b_value": series.b_value,
        "time_s": series.time_s,
        "is_preferred": series.is_preferred,
        "size": series.size,
        "affine": series.affine,
        "dtype": np.dtype(series.dtype).name,
        "slope": series.slope,
        "intercept": series.intercept,
        "parts": [[index, series.slice_lengths[index]] for index in _nearest_first(series, opening_lps_mm)],
    }


def _clinical_values(exam: Exam, form: ReadingForm) -> list[tuple[str, str]]:
    values = [
        (form.shows_age, "Age", exam.age_years, "{} years"),
        (form.shows_psa, "PSA", exam.psa_ng_ml, "{:g} ng/mL"),
        (form.shows_volume, "Volume", exam.prostate_volume_ml, "{:.0f} mL"),
        (form.shows_psa_density, "PSA density", exam.known_psa_density, "{:.2f} ng/mL²"),
    ]
    return [
        (name, "not known" if value is None else template.format(value))
        for is_shown, name, value, template in values
        if is_shown
    ]
