"""Findings as a model's input, cut an exam at a time so that memory holds only patches."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from django.db.models import QuerySet

import cnn_service
from readerstudy.apps.cases.models import Exam, Finding, Series
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role


def cut_lesions(
    findings: QuerySet[Finding], preprocessing: Preprocessing, progress: Callable[[float], None]
) -> dict[int, cnn_service.Lesion]:
    """By the finding's id, in an order that does not depend on the order of import."""
    by_exam = defaultdict(list)
    for finding in findings.order_by("number"):
        by_exam[finding.exam_id].append(finding)
    exams = Exam.objects.filter(pk__in=findings.values("exam")).select_related("patient")
    marks = _recognition_marks(exams)
    ordered = sorted(exams, key=lambda exam: (sorted(marks[exam.patient_id]), exam.uid))
    lesions = {}
    for done, exam in enumerate(ordered):
        progress(done / len(ordered))
        volumes = {
            role: one.volume()
            for role, one in exam.preferred_series().items()
            if role in preprocessing.shapes
        }
        patches = cnn_service.cut(
            volumes, [finding.position_lps_mm for finding in by_exam[exam.pk]], preprocessing
        )
        # The number alone also counts: at worst two patients are then kept apart from each other's folds.
        known_by: Sequence[str] = [*sorted(marks[exam.patient_id]), exam.patient.number_key]
        for finding, cut in zip(by_exam[exam.pk], patches, strict=True):
            name = f"{exam.patient.pseudonym} finding {finding.number}"
            lesions[finding.pk] = cnn_service.Lesion(name, exam.patient.key, known_by, finding.zone, cut)
    return lesions


def _recognition_marks(exams: QuerySet[Exam]) -> dict[int, set[str]]:
    """By patient: the fingerprints of all their T2 series, in any cohort."""
    series = Series.objects.filter(exam__patient__in=exams.values("patient"), role=Role.T2_AXIAL.value)
    marks = defaultdict(set)
    for patient_id, fingerprint in series.values_list("exam__patient", "fingerprint"):
        marks[patient_id].add(fingerprint)
    return marks
