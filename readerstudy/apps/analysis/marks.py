"""Readers' free marks, matched to the true lesions by the protocol's rule."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from readerstudy.apps.cases.models import Finding
from readerstudy.apps.reading.results import SubmittedReading
from readerstudy.apps.studies.models import Protocol, Study, StudyCase
from readerstudy.apps.truth.models import LesionMask
from readerstudy.apps.truth.regions import lesions_in, nearest
from readerstudy.radiomics.regions import Region
from readerstudy.stats.marks import Mark


@dataclass(frozen=True)
class TrueLesion:
    label: str
    position_lps_mm: Sequence[float]
    outline: Region | None


class Matcher:
    """The true lesions are those that the study opened with, except in an exam whose truth was amended."""

    def __init__(self, study: Study) -> None:
        self._distance_mm = study.protocol.match_distance_mm
        outlines: dict[int, list[Region]] = defaultdict(list)
        if study.protocol.match_rule == Protocol.MatchRule.MASK:
            for mask in LesionMask.objects.filter(pk__in=study.protocol.mask_ids):
                outlines[mask.exam_id] += lesions_in(mask.volume())
        self.lesions: dict[int, list[TrueLesion]] = defaultdict(list)
        """By the exam's id."""
        amended = study.cases.filter(is_truth_reversed=True).values("exam")
        for finding in Finding.objects.filter(pk__in=study.protocol.lesion_ids).exclude(exam__in=amended):
            position = finding.position_lps_mm
            outline = nearest(outlines[finding.exam_id], position)
            self.lesions[finding.exam_id].append(TrueLesion(str(finding.number), position, outline))

    def hit(self, exam_id: int, position_lps_mm: Sequence[float]) -> str:
        """The label of the nearest lesion that a mark hits, or empty for a false positive."""

        def distance_mm(lesion: TrueLesion) -> float:
            return math.dist(lesion.position_lps_mm, position_lps_mm)

        hits = [
            lesion
            for lesion in self.lesions[exam_id]
            if (
                lesion.outline.contains(position_lps_mm)
                if lesion.outline
                else distance_mm(lesion) <= self._distance_mm
            )
        ]
        return min(hits, key=distance_mm).label if hits else ""

    def marks(self, reading: SubmittedReading) -> Iterator[Mark]:
        own = reading.assignment
        rated = [
            (mark.category, mark.position_lps_mm)
            for mark in reading.marks
            if mark.category and mark.position_lps_mm
        ]
        return self.matched(own.reader.label, own.arm.name, own.case, rated)

    def matched(
        self, reader: str, modality: str, case: StudyCase, rated: Sequence[tuple[float, Sequence[float]]]
    ) -> Iterator[Mark]:
        """Of several marks on one lesion the highest counts, and the others are not false positives."""
        found = set()
        for score, position in sorted(rated, reverse=True):
            lesion = self.hit(case.exam_id, position)
            if not lesion or lesion not in found:
                yield Mark(reader, modality, case.label, lesion, score)
            found.add(lesion)
