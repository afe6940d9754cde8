"""Findings, biopsy points and whole exams for pixel-wise detection."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from django.db.models import Q, QuerySet

from cnn_service.contract import Lesion
from cnn_service.pixelwise import LESION_REACH_MM
from cnn_service.pixelwise.maps import Pixels
from cnn_service.places import Place
from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.predictions.inputs.scans import ALIGNED_ROLES, Shelf, StoredScan
from readerstudy.apps.predictions.inputs.subjects import Reader, Subject, unusable
from readerstudy.apps.truth.models import ExamTruth, Track
from readerstudy.apps.truth.regions import OUTLINE_REACH_MM, LesionOutlines, anatomy_mask, distance_mm
from readerstudy.apps.truth.services import exam_outcomes, finding_outcomes
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray
from readerstudy.imaging.roles import MaskKind, Role
from readerstudy.radiomics.regions import Region

Spot = Finding | Track | None
"""None is the whole exam."""


class PointReader(Reader):
    def __init__(self) -> None:
        self._shelf, self._unlocated = Shelf(), 0

    def findings(self, subject: Subject, findings: Sequence[Finding]) -> list[Lesion]:
        return self.spots(subject, findings)

    def spots(self, subject: Subject, spots: Sequence[Spot]) -> list[Lesion]:
        """It reads the images and the gland's outline, and nothing of any lesion but its position."""
        scan, pixels = StoredScan(subject.exam, self._shelf), None
        missing = {one.label: f"the {one.label} series" for one in ALIGNED_ROLES if one not in scan.series}
        if not anatomy_mask(subject.exam, MaskKind.GLAND):
            missing.setdefault(Role.T2_AXIAL.label, "a gland outline")
        try:
            pixels = None if missing else Pixels(scan.aligned())
        except InputError as refusal:
            missing[Role.T2_AXIAL.label] = unusable(refusal)
        lesions = []
        for spot in spots:
            points = [_position(spot)] if spot else []
            is_beyond = pixels and points and not pixels.around(points[0]).any()
            lacks = {Role.T2_AXIAL.label: "a gland outline that reaches its slice"} if is_beyond else missing
            lesions.append(subject.lesion(spot, place=Place(scan, points), missing=lacks))
        return lesions

    def labelled_exams(self, exams: QuerySet[Exam], grade_group: int) -> QuerySet[Exam]:
        points = Track.objects.filter(exam__in=exams, end_lps_mm__isnull=True)
        return exams.filter(
            Q(pk__in=super().labelled_exams(exams, grade_group))
            | Q(pk__in={one.exam_id for one in points if one.is_significant(grade_group) is not None})
            | Q(pk__in=ExamTruth.objects.values("exam"))
        )

    def labelled(self, subject: Subject, grade_group: int) -> list[tuple[Lesion, bool]]:
        known, unverified = _spots(subject, grade_group)
        whole = exam_outcomes(subject.alone, grade_group).get(subject.exam.pk)
        if whole and not any(label for _, label in known):
            self._unlocated += 1
            return []
        outlines = LesionOutlines(subject.exam)
        regions = [outlines.at(_position(spot)) if spot else None for spot, _ in known]
        # An outline that nothing with a known truth lies in may be of a cancer.
        unverified += [one.positions_lps_mm() for one in outlines.all() if not _holds_any(one, known)]
        elsewhere = np.concatenate([np.empty((0, 3)), *unverified])
        if not known and whole is False:
            known, regions = [(None, False)], [None]
        pairs = []
        for lesion, (_, label), region in zip(
            self.spots(subject, [s for s, _ in known]), known, regions, strict=True
        ):
            assert lesion.place
            outline = region.positions_lps_mm() if region else np.empty((0, 3))
            place = replace(lesion.place, outline_lps_mm=outline, unverified_lps_mm=elsewhere)
            pairs.append((replace(lesion, place=place), label))
        return pairs

    def notes(self) -> list[str]:
        note = f"{self._unlocated} exams have a significant cancer with no known place, and were left out."
        return [note] * bool(self._unlocated)


def _position(spot: Finding | Track) -> list[float]:
    return spot.start_lps_mm if isinstance(spot, Track) else spot.position_lps_mm


def _holds_any(region: Region, known: Sequence[tuple[Spot, bool]]) -> bool:
    return any(distance_mm(region, _position(spot)) <= OUTLINE_REACH_MM for spot, _ in known if spot)


def _spots(subject: Subject, grade_group: int) -> tuple[list[tuple[Spot, bool]], list[FloatArray]]:
    """The places with a known truth, and the positions of the others that may hold cancer.

    A biopsy point at a finding with the same truth is that finding, and is not counted twice.
    """
    outcomes, findings = finding_outcomes(subject.alone, grade_group), list(subject.exam.findings.all())
    known: list[tuple[Spot, bool]] = [(one, outcomes[one.pk]) for one in findings if one.pk in outcomes]
    unverified = [np.array([one.position_lps_mm]) for one in findings if one.pk not in outcomes]
    for track in Track.objects.filter(exam=subject.exam):
        label = track.is_significant(grade_group)
        if track.end_lps_mm and label:
            unverified.append(np.linspace(track.start_lps_mm, track.end_lps_mm, 20))
        elif not track.end_lps_mm and label is not None:
            twins = (one for one in findings if outcomes.get(one.pk) == label)
            if all(math.dist(one.position_lps_mm, track.start_lps_mm) > LESION_REACH_MM for one in twins):
                known.append((track, label))
    return known, unverified
