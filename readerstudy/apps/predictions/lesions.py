"""Findings as a model's input, cut an exam at a time so that memory holds only patches."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

import cnn_service
from cnn_service.contract import Progress
from readerstudy.apps.cases.models import Cohort, Exam, Finding, Series
from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.apps.truth.services import finding_outcomes
from readerstudy.errors import InputError
from readerstudy.imaging.enhancement import enhancement_map
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role

NUMBER_MARK = "number "


@dataclass(frozen=True, eq=False)
class Labelled:
    lesions: list[cnn_service.Lesion]
    labels: list[bool]
    provenance: cnn_service.Provenance


def lesion_id(finding: Finding) -> str:
    return f"{finding.exam.patient.pseudonym}-E{finding.exam_id}-F{finding.number}"


def installation() -> str:
    """The same wherever patients get the same keys."""
    return pseudonymiser().uid("installation")


def included_exams(cohorts: Iterable[Cohort]) -> QuerySet[Exam]:
    return Exam.objects.filter(cohort__in=cohorts, exclusion="")


def labelled_lesions(
    cohorts: Collection[Cohort], grade_group: int, preprocessing: Preprocessing, progress: Progress
) -> Labelled:
    """Every finding with a known truth. grade_group: the lowest that is significant."""
    exams = included_exams(cohorts)
    outcomes = finding_outcomes(exams, grade_group)
    if not outcomes:
        raise InputError(f"No finding in {', '.join(map(str, cohorts))} has a known truth. Import it first.")
    cut = cut_lesions(Finding.objects.filter(exam__in=exams), preprocessing, progress)
    known = [pk for pk in cut if pk in outcomes]
    provenance = cnn_service.Provenance(
        significant_grade_group=grade_group,
        sources=[cohort.name for cohort in cohorts],
        sites=sorted({cohort.site for cohort in cohorts}),
        is_simulated=exams.filter(is_simulated=True).exists(),
        installation=installation(),
    )
    return Labelled([cut[pk] for pk in known], [outcomes[pk] for pk in known], provenance)


def cut_lesions(
    findings: QuerySet[Finding], preprocessing: Preprocessing, progress: Progress
) -> dict[int, cnn_service.Lesion]:
    """By the finding's id, in an order that does not depend on the order of import."""
    require_for_volumes(preprocessing)
    by_exam = defaultdict(list)
    for finding in findings.order_by("number"):
        by_exam[finding.exam_id].append(finding)
    exams = Exam.objects.filter(pk__in=findings.values("exam")).select_related("patient")
    marks = _recognition_marks(exams)
    ordered = sorted(exams, key=lambda exam: (sorted(marks[exam.patient_id]), exam.uid))
    lesions = {}
    for done, exam in enumerate(ordered):
        progress(done / len(ordered))
        positions = [finding.position_lps_mm for finding in by_exam[exam.pk]]
        patches = cnn_service.cut(model_volumes(exam, preprocessing.shapes), positions, preprocessing)
        # The number alone also counts: at worst two patients are then kept apart from each other's folds.
        known_by = [*sorted(marks[exam.patient_id]), NUMBER_MARK + exam.patient.number_key]
        for finding, cut in zip(by_exam[exam.pk], patches, strict=True):
            finding.exam = exam
            lesions[finding.pk] = cnn_service.Lesion(
                lesion_id(finding), exam.patient.key, known_by, finding.zone, cut
            )
    return lesions


def require_for_volumes(preprocessing: Preprocessing) -> None:
    if preprocessing.equalised:
        raise InputError(
            "This model was trained on a folder of equalised slices, and a cohort's exams are not prepared "
            "in that way. Give it such a folder with `readerstudy predict`, or train a model on a cohort."
        )


def model_volumes(exam: Exam, roles: Collection[Role]) -> dict[Role, Volume]:
    """Under Role.DCE is the enhancement map of the preferred acquisition."""
    preferred = {role: series for role, series in exam.preferred_series().items() if role in roles}
    volumes: dict[Role, Volume] = {
        role: series.volume() for role, series in preferred.items() if role is not Role.DCE
    }
    if chosen := preferred.get(Role.DCE):
        timed = exam.series.filter(role=Role.DCE.value, time_s__isnull=False)
        phases = [phase for phase in timed if phase.size == chosen.size]
        times_s = [phase.time_s or 0 for phase in phases]
        if phases and (enhancement := enhancement_map([phase.volume() for phase in phases], times_s)):
            volumes[Role.DCE] = enhancement
    return volumes


def _recognition_marks(exams: QuerySet[Exam]) -> dict[int, set[str]]:
    """By patient: the fingerprints of all their T2 series, in any cohort."""
    series = Series.objects.filter(exam__patient__in=exams.values("patient"), role=Role.T2_AXIAL.value)
    marks = defaultdict(set)
    for patient_id, fingerprint in series.values_list("exam__patient", "fingerprint"):
        marks[patient_id].add(fingerprint)
    return marks
