"""The cases that a study could take: those of its cohorts with an axial T2 and a truth that counts."""

from dataclasses import dataclass

from django.db.models import QuerySet

from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.studies.models import Study
from readerstudy.apps.truth.services import exam_outcomes, exam_truths, finding_outcomes, finding_truths
from readerstudy.imaging.roles import Role


@dataclass(frozen=True)
class Candidate:
    exam: Exam
    finding: Finding | None
    is_significant: bool

    @property
    def zone(self) -> str:
        return self.finding.zone if self.finding else ""


def candidates(study: Study) -> dict[int, Candidate]:
    """By the `subject_id` that its study case would have."""
    exams = Exam.objects.filter(
        cohort__in=study.cohorts.all(),
        exclusion="",
        series__role=Role.T2_AXIAL.value,
        series__is_preferred=True,
    )
    known = outcomes(study, exams)
    if bases := study.protocol.truth_bases:
        # A later table may give a stronger basis, which must not take a case out of a study that has opened.
        frozen = set() if study.is_draft else {case.subject_id for case in study.cases_and_training()}
        known = {pk: known[pk] for pk in known.keys() & (_resting_on(bases, study, exams) | frozen)}
    by_id = {
        exam.pk: exam
        for exam in exams.select_related("patient", "cohort").order_by("patient__pseudonym", "pk")
    }
    if study.task == Study.Task.DETECT:
        return {pk: Candidate(exam, None, known[pk]) for pk, exam in by_id.items() if pk in known}
    findings = Finding.objects.filter(exam__in=exams).order_by("exam__patient__pseudonym", "exam", "number")
    return {one.pk: Candidate(by_id[one.exam_id], one, known[one.pk]) for one in findings if one.pk in known}


def outcomes(study: Study, exams: QuerySet[Exam] | None = None) -> dict[int, bool]:
    """Whether each case is significant by the study's threshold and its amendments, by its `subject_id`."""
    amended = {case.subject_id for case in study.cases.filter(is_truth_reversed=True)}
    return {pk: outcome != (pk in amended) for pk, outcome in frozen_outcomes(study, exams).items()}


def frozen_outcomes(study: Study, exams: QuerySet[Exam] | None = None) -> dict[int, bool]:
    """As the cohorts have them."""
    look_up = exam_outcomes if study.task == Study.Task.DETECT else finding_outcomes
    return look_up(study.exams() if exams is None else exams, study.significant_grade_group)


def _resting_on(bases: list[str], study: Study, exams: QuerySet[Exam]) -> set[int]:
    """The `subject_id`s whose truth has one of these bases."""
    findings = {pk: truth for pk, truth in finding_truths(exams).items() if truth.basis in bases}
    if study.task == Study.Task.SCORE:
        return set(findings)
    threshold = study.significant_grade_group
    significant = {pk for pk, truth in findings.items() if truth.is_significant(threshold)}
    exam_of = dict(Finding.objects.filter(exam__in=exams).values_list("pk", "exam"))
    return {exam_of[pk] for pk in significant} | {
        pk
        for pk, truth in exam_truths(exams).items()
        if truth.basis in bases and truth.is_significant(threshold) is not None
    }
