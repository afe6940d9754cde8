"""Fitting the aid's categories to radiologists' categories for other patients. Truth is never an input."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from django.db.models import QuerySet

from readerstudy.apps.analysis.study_table import is_analysed
from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.jobs.progress import stage
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.predictions.detection import score_exams
from readerstudy.apps.predictions.models import Score
from readerstudy.apps.protocol.aids import finding_scores
from readerstudy.apps.protocol.services import write
from readerstudy.apps.reading.results import submitted_readings
from readerstudy.apps.studies.amendments import drafting
from readerstudy.apps.studies.description import counted
from readerstudy.apps.studies.models import Protocol, Study
from readerstudy.apps.truth.services import reported_categories
from readerstudy.errors import InputError
from readerstudy.stats.binning import CATEGORIES, MIN_LESIONS_TO_FIT, Binning, Outcome, bin_scores

Rated = dict[int, list[int]]
"""The categories that each case was given, by its `subject_id`."""


def fit(study: Study, progress: Progress) -> None:
    protocol = study.protocol
    earlier = protocol.cut_points_study
    pool = earlier.exams() if earlier else Exam.objects.filter(cohort__in=study.cohorts.all(), exclusion="")
    others = pool.exclude(patient__in=study.exams().values("patient"))
    rated = _as_read(earlier, others) if earlier else _as_reported(study, others)
    whose = (
        f"the unaided readers' modal categories in “{earlier.title}”"
        if earlier
        else "the clinical reports' categories"
    )
    if len(rated) <= MIN_LESIONS_TO_FIT:
        raise InputError(
            f"Only {counted(len(rated), 'case')} of patients outside this study can be fitted to {whose}. "
            "Choose another source, or type the cut-points."
        )
    scores, heads, patients = zip(*_outputs(protocol, list(rated), progress), strict=True)
    points = fitted(scores, heads, patients, list(rated.values()))
    source = (
        f"They were fitted by ordinal regression to {whose}, on {counted(len(rated), 'case')} of "
        f"{counted(len(set(patients)), 'patient')} outside this study."
    )
    with drafting(study, "its aid's categories"):
        write(
            study,
            None,
            cut_points=points,
            cut_points_source=source,
            cut_points_patient_ids=sorted(set(patients)),
        )


def fitted(
    scores: Sequence[float],
    heads: Sequence[str],
    patients: Sequence[int],
    categories: Sequence[Sequence[int]],
) -> dict[str, list[float]]:
    """For each head whose cases allow a fit, and under "" for all together, which serves the others."""
    table = list(zip_longest(*categories))
    pooled = _cut_points(bin_scores(scores, [""] * len(scores), patients, table))
    if not pooled:
        raise InputError(
            "The categories of these cases do not rise with the model's score, or the patients are too few "
            "to tell. Choose another source, or type the cut-points."
        )
    return pooled | (_cut_points(bin_scores(scores, heads, patients, table)) if len(set(heads)) > 1 else {})


def _cut_points(binning: Binning) -> dict[str, list[float]]:
    """A category above the highest that the fit reaches has no cut-point, and is never shown."""
    return {
        head.head: [
            float(f"{head.curve_raw[head.curve_bins >= category][0]:.6g}")
            for category in CATEGORIES[1 : head.curve_bins.max()]
        ]
        for head in binning.heads
        if head.outcome in (Outcome.REGRESSION, Outcome.SEPARATED)
    }


def _as_read(earlier: Study, exams: QuerySet[Exam]) -> Rated:
    wanted, rated = set(exams.values_list("pk", flat=True)), defaultdict(list)
    for reading in filter(is_analysed, submitted_readings(earlier)):
        own = reading.assignment
        if reading.category and not own.arm.is_aided and own.case.exam_id in wanted:
            rated[own.case.subject_id].append(reading.category)
    return rated


def _as_reported(study: Study, exams: QuerySet[Exam]) -> Rated:
    reported = reported_categories(exams)
    if study.task == Study.Task.SCORE:
        return {pk: [category] for pk, category in reported.items()}
    exam_of = dict(Finding.objects.filter(exam__in=exams).values_list("pk", "exam"))
    # An exam takes its highest, which comes last.
    return {exam_of[pk]: [reported[pk]] for pk in sorted(reported, key=reported.__getitem__)}


def _outputs(protocol: Protocol, subjects: Sequence[int], progress: Progress) -> list[tuple[float, str, int]]:
    """The score, the head and the patient of each."""
    if protocol.detector:
        exams = Exam.objects.filter(pk__in=subjects)
        score_exams(protocol.detector, exams, stage(progress, 0, 1, "Mapping the other patients' exams"))
        of_exams = Score.objects.filter(model=protocol.detector, exam__in=exams)
        highest = {
            pk: (value, "", patient)
            for pk, value, patient in of_exams.values_list("exam", "value", "exam__patient")
        }
        return [highest[pk] for pk in subjects]
    assert protocol.aid_model
    findings = Finding.objects.filter(pk__in=subjects)
    scores = finding_scores(protocol.aid_model.model, findings, progress)
    patient_of = dict(findings.values_list("pk", "exam__patient"))
    return [(scores[pk].value, scores[pk].head, patient_of[pk]) for pk in subjects]
