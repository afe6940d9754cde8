"""Exams with what recognises their patients, and what every reader of them has in common."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from cnn_service.contract import Lesion, Progress
from readerstudy.apps.cases.models import Exam, Finding, Series
from readerstudy.apps.truth.models import FindingTruth, Track
from readerstudy.apps.truth.services import finding_outcomes
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.roles import Role

NUMBER_MARK = "number "


def lesion_id(finding: Finding) -> str:
    return f"{_exam_id(finding.exam)}-F{finding.number}"


@dataclass(frozen=True)
class Subject:
    exam: Exam
    known_by: Sequence[str]

    @property
    def alone(self) -> QuerySet[Exam]:
        return Exam.objects.filter(pk=self.exam.pk)

    def lesion(self, of: Finding | Track | None, **given: Any) -> Lesion:
        """None is the whole exam."""
        name = _exam_id(self.exam) + (f"-{'T' if isinstance(of, Track) else 'F'}{of.number}" if of else "")
        return Lesion(name, self.exam.patient.key, self.known_by, of.zone if of else "", **given)


class Reader(ABC):
    """Reads exams for one run of one kind of model."""

    @abstractmethod
    def findings(self, subject: Subject, findings: Sequence[Finding]) -> list[Lesion]:
        """For scoring, so it looks at no truth."""

    def labelled_exams(self, exams: QuerySet[Exam], grade_group: int) -> QuerySet[Exam]:
        truths = FindingTruth.objects.filter(finding__exam__in=exams).select_related("finding")
        return exams.filter(
            pk__in={one.finding.exam_id for one in truths if one.is_significant(grade_group) is not None}
        )

    def labelled(self, subject: Subject, grade_group: int) -> list[tuple[Lesion, bool]]:
        outcomes = finding_outcomes(subject.alone, grade_group)
        known = [finding for finding in subject.exam.findings.all() if finding.pk in outcomes]
        return list(zip(self.findings(subject, known), (outcomes[one.pk] for one in known), strict=True))

    def notes(self) -> list[str]:
        """On what has been read, for a card."""
        return []


def subjects(exams: QuerySet[Exam], progress: Progress = lambda share: None) -> Iterator[Subject]:
    """In an order that does not depend on the order of import."""
    marks = _recognition_marks(exams)
    ordered = sorted(
        exams.select_related("patient"), key=lambda one: (sorted(marks[one.patient_id]), one.uid)
    )
    for done, exam in enumerate(ordered):
        progress(done / len(ordered))
        # The number alone also counts: at worst two patients are then kept apart from each other's folds.
        yield Subject(exam, [*sorted(marks[exam.patient_id]), NUMBER_MARK + exam.patient.number_key])


def dce_phases(exam: Exam) -> tuple[list[Volume], list[float]]:
    """Those of the preferred acquisition, and their times."""
    chosen = exam.preferred_series().get(Role.DCE)
    timed = exam.series.filter(role=Role.DCE.value, time_s__isnull=False)
    phases = [phase for phase in timed if chosen and phase.size == chosen.size]
    return [phase.volume() for phase in phases], [phase.time_s or 0 for phase in phases]


def unusable(refusal: Exception) -> str:
    """What a lesion lacks, where an input is there but cannot be used."""
    return f"usable images ({str(refusal).partition('. ')[0].rstrip('.')})"


def _exam_id(exam: Exam) -> str:
    return f"{exam.patient.pseudonym}-E{exam.pk}"


def _recognition_marks(exams: QuerySet[Exam]) -> dict[int, set[str]]:
    """By patient: the fingerprints of all their T2 series, in any cohort."""
    series = Series.objects.filter(exam__patient__in=exams.values("patient"), role=Role.T2_AXIAL.value)
    marks = defaultdict(set)
    for patient_id, fingerprint in series.values_list("exam__patient", "fingerprint"):
        marks[patient_id].add(fingerprint)
    return marks
