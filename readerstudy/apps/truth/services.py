"""Looking up truth, and the rules that keep it consistent."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Exam
from readerstudy.apps.cases.services import require_changeable
from readerstudy.apps.truth.models import (
    DEFAULT_SIGNIFICANT_GRADE_GROUP,
    Basis,
    ExamTruth,
    FindingTruth,
    ReportedCategory,
    Truth,
)
from readerstudy.errors import InputError

_CURE = "Correct the table, or remove the earlier entry on the exam's page."


def finding_truths(exams: QuerySet[Exam]) -> dict[int, FindingTruth]:
    """By the finding's id."""
    return {truth.finding_id: truth for truth in FindingTruth.objects.filter(finding__exam__in=exams)}


def exam_truths(exams: QuerySet[Exam]) -> dict[int, ExamTruth]:
    """By the exam's id."""
    return {truth.exam_id: truth for truth in ExamTruth.objects.filter(exam__in=exams)}


def reported_categories(exams: QuerySet[Exam]) -> dict[int, int]:
    """The clinical report's PI-RADS category, by the finding's id."""
    return dict(ReportedCategory.objects.filter(finding__exam__in=exams).values_list("finding", "category"))


def finding_outcomes(exams: QuerySet[Exam], from_grade_group: int) -> dict[int, bool]:
    """Whether each finding is significant, by its id. Those of which it is not known are absent."""
    return _known(finding_truths(exams).items(), from_grade_group)


def exam_outcomes(exams: QuerySet[Exam], from_grade_group: int) -> dict[int, bool]:
    """Likewise for whole exams. Benign findings do not make one negative: cancer may lie elsewhere."""
    truths = FindingTruth.objects.filter(finding__exam__in=exams).select_related("finding")
    positive = {truth.finding.exam_id: True for truth in truths if truth.is_significant(from_grade_group)}
    return _known(exam_truths(exams).items(), from_grade_group) | positive


def add_to(truth: Truth, stated_significant: bool | None, grade_group: int | None, basis: str) -> None:
    """Fills in what was unknown, without saving. What is known never changes, so no result can."""
    for name, value in (("stated_significant", stated_significant), ("grade_group", grade_group)):
        if value is not None:
            if getattr(truth, name) not in (None, value):
                raise InputError(f"its truth conflicts with an earlier row or import. {_CURE}")
            setattr(truth, name, value)
    if truth.grade_group is not None and truth.stated_significant not in (None, truth.is_significant()):
        raise InputError(
            f"its yes or no conflicts with its grade group: yes means {DEFAULT_SIGNIFICANT_GRADE_GROUP} or "
            f"more. {_CURE}"
        )
    if truth.is_known:
        truth.basis = next((one for one in Basis.values if one in (basis, truth.basis)), "")


def require_consistent(whole: Truth, findings: Iterable[Truth]) -> None:
    for finding in findings:
        if any(
            finding.is_significant(grade) and whole.is_significant(grade) is False for grade in range(1, 6)
        ):
            raise InputError(f"it makes a finding worse than the truth for its whole exam. {_CURE}")


@transaction.atomic
def remove_exam_truth(exam: Exam, actor: User) -> None:
    require_changeable(exam)
    ExamTruth.objects.filter(exam=exam).delete()
    trail.record("exam.truth_removed", exam, actor)


def _known(truths: Iterable[tuple[int, Truth]], from_grade_group: int) -> dict[int, bool]:
    outcomes = ((key, truth.is_significant(from_grade_group)) for key, truth in truths)
    return {key: outcome for key, outcome in outcomes if outcome is not None}
