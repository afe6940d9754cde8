"""Exams as the rows of a table, in a fixed number of queries."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Prefetch, Q
from django.http import HttpRequest

from readerstudy.apps.cases.models import Exam, Finding, Series
from readerstudy.apps.intake.completeness import missing_roles
from readerstudy.apps.truth.exposure import record_exposure
from readerstudy.apps.truth.models import ExamTruth, FindingTruth
from readerstudy.apps.truth.services import exam_truths, finding_truths
from readerstudy.imaging.roles import Role


@dataclass(frozen=True)
class ExamRow:
    exam: Exam
    sequences: list[str]
    missing: list[str]
    findings: list[tuple[Finding, FindingTruth]]
    truth: ExamTruth | None


def exam_rows(request: HttpRequest, shown: Iterable[Exam]) -> list[ExamRow]:
    exams = Exam.objects.filter(pk__in=[exam.pk for exam in shown])
    of_findings, of_exams = finding_truths(exams), exam_truths(exams)
    with_truth = exams.filter(Q(pk__in=of_exams) | Q(findings__in=of_findings))
    record_exposure(request, with_truth.values_list("patient", flat=True))
    preferred = Prefetch("series", Series.objects.filter(is_preferred=True))
    return [
        ExamRow(
            exam,
            sequences=[role.label for role in Role if role in exam.preferred_series()],
            missing=[role.label for role in missing_roles(exam)],
            findings=[(one, of_findings.get(one.pk) or FindingTruth()) for one in exam.findings.all()],
            truth=of_exams.get(exam.pk),
        )
        for exam in exams.select_related("patient")
        .prefetch_related(preferred, "findings")
        .order_by("patient__pseudonym", "pk")
    ]
