"""Training cases: read first, answered with the truth, and in no result."""

from readerstudy.allocation.order import shuffled
from readerstudy.allocation.sampling import balanced_sample
from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Exam
from readerstudy.apps.studies.amendments import drafting
from readerstudy.apps.studies.candidates import Candidate, candidates
from readerstudy.apps.studies.models import Study, StudyCase
from readerstudy.apps.truth.models import Truth
from readerstudy.apps.truth.services import exam_truths, finding_truths
from readerstudy.errors import InputError


def training_candidates(study: Study) -> dict[int, Candidate]:
    """Feedback tells the truth, so they are of patients whom nobody reads here or in any open study."""
    being_read = StudyCase.objects.filter(study__status=Study.Status.OPEN) | study.cases.all()
    taken = set(being_read.values_list("exam__patient", flat=True))
    return {pk: case for pk, case in candidates(study).items() if case.exam.patient_id not in taken}


def draw_training_cases(study: Study, count: int, actor: User) -> None:
    with drafting(study, "its training cases"):
        free = training_candidates(study)
        if count > len(free):
            raise InputError(
                f"Only {len(free)} of the cohorts' cases are of patients who are in neither this study nor "
                "an open one. Ask for fewer, or import more."
            )
        drawn = balanced_sample(
            {pk: (one.zone, one.is_significant) for pk, one in free.items()}, count, study.seed
        )
        study.training_cases().delete()
        StudyCase.objects.bulk_create(
            StudyCase(
                study=study, number=number, exam=free[pk].exam, finding=free[pk].finding, is_training=True
            )
            for number, pk in enumerate(shuffled(drawn, study.seed, "training"), 1)
        )
        trail.record("study.training_set", study, actor, subjects=sorted(drawn))


def write_feedback(study: Study) -> None:
    exams = Exam.objects.filter(pk__in=study.training_cases().values("exam"))
    of_findings, of_exams = finding_truths(exams), exam_truths(exams)
    for case in study.training_cases().select_related("exam", "finding"):
        findings = [case.finding] if case.finding else case.exam.findings.all()
        named = {
            "This finding" if case.finding else f"Reference {finding.number}": finding
            for finding in findings
            if finding.pk in of_findings
        }
        lines = [
            f"{name} ({finding.get_zone_display().lower()}): {_in_words(of_findings[finding.pk], study)}."
            for name, finding in named.items()
        ]
        if not case.finding and case.exam_id in of_exams:
            lines.insert(0, f"Whole gland: {_in_words(of_exams[case.exam_id], study)}.")
        marks = [{"position_lps_mm": one.position_lps_mm, "label": name} for name, one in named.items()]
        case.feedback = {"lines": lines, "marks": [] if case.finding else marks}
        case.save(update_fields=["feedback"])


def _in_words(truth: Truth, study: Study) -> str:
    verdicts = {True: "significant cancer", False: "no significant cancer", None: "outcome not known"}
    parts = [verdicts[truth.is_significant(study.significant_grade_group)]]
    if truth.grade_group is not None:
        parts.append(truth.label.lower())
    if truth.basis:
        parts.append(f"basis: {truth.basis}")
    return ", ".join(parts)
