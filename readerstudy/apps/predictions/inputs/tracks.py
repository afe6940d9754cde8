"""Needle tracks for simulated biopsy, with the clinical report's PI-RADS. No reader's is ever looked at."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import QuerySet

from cnn_service.contract import Lesion
from cnn_service.places import Place, Points
from cnn_service.simulated_biopsy import CATEGORY
from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.predictions.inputs.scans import StoredScan
from readerstudy.apps.predictions.inputs.subjects import Reader, Subject, unusable
from readerstudy.apps.truth.models import Track
from readerstudy.apps.truth.regions import OUTLINE_REACH_MM, LesionOutlines, distance_mm
from readerstudy.apps.truth.services import reported_categories
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role

CORE_MM = 15.0
THROUGH_FINDINGS = (
    f"A finding is scored by a simulated track of {CORE_MM:g} mm through it, across the axial slices."
)
# The category of tissue in which the report names no lesion.
UNREPORTED = 1
# A needle's radius, and half the distance between the centres of two slices.
_TOUCHING_MM = 2.5


def needle_tracks(exams: QuerySet[Exam]) -> QuerySet[Track]:
    return Track.objects.filter(exam__in=exams, end_lps_mm__isnull=False)


class TrackReader(Reader):
    """It learns from real needles where any has a truth, and otherwise from tracks through the findings."""

    def __init__(self) -> None:
        self._has_needles, self._unreported = False, 0

    def labelled_exams(self, exams: QuerySet[Exam], grade_group: int) -> QuerySet[Exam]:
        known = {one.exam_id for one in needle_tracks(exams) if one.is_significant(grade_group) is not None}
        self._has_needles = bool(known)
        return exams.filter(pk__in=known) if known else super().labelled_exams(exams, grade_group)

    def labelled(self, subject: Subject, grade_group: int) -> list[tuple[Lesion, bool]]:
        if not self._has_needles:
            return super().labelled(subject, grade_group)
        known = [one for one in needle_tracks(subject.alone) if one.is_significant(grade_group) is not None]
        labels = (bool(one.is_significant(grade_group)) for one in known)
        return list(zip(self.tracks(subject, known), labels, strict=True))

    def notes(self) -> list[str]:
        if not self._has_needles:
            return [f"No biopsy track has a known truth, so the findings stood in. {THROUGH_FINDINGS}"]
        unreported = (
            f"{self._unreported} tracks have no PI-RADS of their own and pass no finding, so they count as "
            f"category {UNREPORTED}."
        )
        return ["Its lesions are biopsy tracks.", *[unreported] * bool(self._unreported)]

    def findings(self, subject: Subject, findings: Sequence[Finding]) -> list[Lesion]:
        scan, fault = _scan(subject.exam)
        reported, t2 = reported_categories(subject.alone), scan.series.get(Role.T2_AXIAL)
        half = CORE_MM / 2 * (t2.grid.directions[2] if t2 else np.zeros(3))
        lesions = []
        for finding in findings:
            ends = (np.array(finding.position_lps_mm) + np.array([-half, half])).tolist()
            lesions.append(
                subject.lesion(finding, **_given(Place(scan, ends), fault, reported.get(finding.pk)))
            )
        return lesions

    def tracks(self, subject: Subject, tracks: Sequence[Track]) -> list[Lesion]:
        scan, fault = _scan(subject.exam)
        reported, outlines = reported_categories(subject.alone), LesionOutlines(subject.exam)
        findings, lesions = list(subject.exam.findings.all()), []
        for track in tracks:
            category = track.reported_category
            if category is None:
                passed = [
                    reported.get(one.pk) for one in findings if _passes(track.points_lps_mm, one, outlines)
                ]
                category = None if None in passed else max(filter(None, passed), default=UNREPORTED)
                self._unreported += not passed
            place = Place(scan, track.points_lps_mm, track.repeats)
            lesions.append(subject.lesion(track, **_given(place, fault, category)))
        return lesions


def _scan(exam: Exam) -> tuple[StoredScan, str]:
    """With what it lacks, if anything. N4 runs here, so that its seconds count as preparation."""
    scan = StoredScan(exam)
    if Role.T2_AXIAL not in scan.series:
        return scan, f"the {Role.T2_AXIAL.label} series"
    try:
        scan.t2_and_bias()
    except InputError as refusal:
        return scan, unusable(refusal)
    return scan, ""


def _given(place: Place, fault: str, category: int | None) -> dict[str, Any]:
    return {
        "place": place,
        "measures": {CATEGORY: category} if category else {},
        "missing": {Role.T2_AXIAL.label: fault} if fault else {},
    }


def _passes(ends_lps_mm: Points, finding: Finding, outlines: LesionOutlines) -> bool:
    along = np.linspace(ends_lps_mm[0], ends_lps_mm[-1], 100)
    if regions := outlines.of(finding):
        return distance_mm(regions[0], along) <= _TOUCHING_MM
    return bool(np.linalg.norm(along - finding.position_lps_mm, axis=1).min() <= OUTLINE_REACH_MM)
