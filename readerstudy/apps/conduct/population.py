"""Who is in a study, and who fell away from its cohorts: STARD's flow and its table of patients."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from readerstudy.apps.cases.models import Exam, Exclusion, Finding
from readerstudy.apps.studies.candidates import candidates
from readerstudy.apps.studies.models import Study, StudyCase
from readerstudy.apps.truth.models import Basis, FindingTruth, Truth
from readerstudy.apps.truth.services import exam_truths, finding_truths

_CLINICAL = {
    "age_years": "Age, years",
    "psa_ng_ml": "PSA, ng/ml",
    "prostate_volume_ml": "Prostate volume, ml",
    "known_psa_density": "PSA density, ng/ml²",
}


@dataclass(frozen=True)
class Stage:
    title: str
    count: int
    lost: list[tuple[str, int]]
    """Why others did not reach it."""


def flow(study: Study, analysed: int) -> list[Stage]:
    """In cases: findings or, where readers find lesions, exams."""
    exams = Exam.objects.filter(cohort__in=study.cohorts.all())
    if study.task == Study.Task.DETECT:
        unit, exclusions = "Exams", Counter(exams.values_list("exclusion", flat=True))
    else:
        unit, exclusions = (
            "Findings",
            Counter(Finding.objects.filter(exam__in=exams).values_list("exam__exclusion", flat=True)),
        )
    eligible, chosen = len(candidates(study)), study.cases.count()
    training = study.training_cases().count()
    ineligible = [(Exclusion(reason).label, count) for reason, count in exclusions.items() if reason]
    ineligible.append(("No truth that counts, or no axial T2", exclusions[""] - eligible))
    stages = [
        (f"{unit} in the cohorts", exclusions.total(), []),
        ("Eligible", eligible, ineligible),
        (
            "In the study",
            chosen,
            [("Used for training", training), ("Not picked", eligible - chosen - training)],
        ),
        ("Analysed", analysed, [("No reading with a score", chosen - analysed)]),
    ]
    return [Stage(title, count, [one for one in lost if one[1]]) for title, count, lost in stages]


def characteristics(study: Study, truth: Mapping[int, bool]) -> Iterator[tuple[str, list[str]]]:
    """Rows of a table whose columns are all cases, the significant ones, and the rest."""
    cases = list(study.cases.select_related("exam", "finding"))
    columns = [cases, *([case for case in cases if truth[case.subject_id] is side] for side in (True, False))]
    look_up = exam_truths if study.task == Study.Task.DETECT else finding_truths
    truths: Mapping[int, Truth] = look_up(study.exams())

    # A significant finding makes its whole exam significant.
    deciding: dict[int, list[Truth]] = defaultdict(list)
    if study.task == Study.Task.DETECT:
        for one in FindingTruth.objects.filter(finding__exam__in=study.exams()).select_related("finding"):
            if one.is_significant(study.significant_grade_group):
                deciding[one.finding.exam_id].append(one)

    def basis(case: StudyCase) -> str:
        if case.is_truth_reversed:
            return "an amendment"
        own = [truths[case.subject_id]] if case.subject_id in truths else []
        bases = {one.basis for one in own + deciding[case.exam_id]}
        return next((one for one in Basis.values if one in bases), "not stated")

    def grade(case: StudyCase) -> str:
        own = truths.get(case.subject_id)
        return "" if own is None or own.grade_group is None or case.is_truth_reversed else own.label

    yield "Cases", [str(len(column)) for column in columns]
    yield "Patients", [str(len({case.exam.patient_id for case in column})) for column in columns]
    for name, label in _CLINICAL.items():
        known = [
            {case.exam_id: value for case in column if (value := getattr(case.exam, name)) is not None}
            for column in columns
        ]
        if known[0]:
            yield (
                f"{label}: median (IQR), known for {len(known[0])} exams",
                [_quartiles([*one.values()]) for one in known],
            )
    for title, describe in (
        ("Zone: ", lambda case: case.finding.zone if case.finding else ""),
        ("", grade),
        ("Basis of the truth: ", basis),
    ):
        counts = [Counter(map(describe, column)) for column in columns]
        for value in sorted(counts[0].keys() - {""}):
            yield title + value, [str(count[value]) for count in counts]


def _quartiles(values: list[float]) -> str:
    return "{1:.3g} ({0:.3g} to {2:.3g})".format(*np.percentile(values, [25, 50, 75])) if values else ""
