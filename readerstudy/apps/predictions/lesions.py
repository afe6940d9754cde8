"""Findings as a model's input, cut an exam at a time so that memory holds only patches."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

import cnn_service
from cnn_service.contract import Progress, Recipe
from cnn_service.families import SIMULATED_BIOPSY, ZONE_CLASSIFIERS
from readerstudy.apps.cases.models import Cohort, Exam, Finding
from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.apps.predictions.inputs.measures import MeasureReader
from readerstudy.apps.predictions.inputs.points import PointReader
from readerstudy.apps.predictions.inputs.subjects import Reader, Subject, dce_phases, subjects
from readerstudy.apps.predictions.inputs.tracks import TrackReader, needle_tracks
from readerstudy.errors import InputError
from readerstudy.imaging.enhancement import enhancement_map
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role


@dataclass(frozen=True, eq=False)
class Labelled:
    lesions: list[cnn_service.Lesion]
    labels: list[bool]
    provenance: cnn_service.Provenance
    notes: Sequence[str] = ()


def installation() -> str:
    """The same wherever patients get the same keys."""
    return pseudonymiser().uid("installation")


def included_exams(cohorts: Iterable[Cohort]) -> QuerySet[Exam]:
    return Exam.objects.filter(cohort__in=cohorts, exclusion="")


def labelled_lesions(
    cohorts: Collection[Cohort], grade_group: int, recipe: Recipe, progress: Progress
) -> Labelled:
    """All that has a known truth. grade_group: the lowest that is significant."""
    require_for_volumes(recipe.preprocessing)
    exams, reader = included_exams(cohorts), _reader(recipe)
    wanted = reader.labelled_exams(exams, grade_group)
    if not wanted.exists():
        raise InputError(f"No finding in {', '.join(map(str, cohorts))} has a known truth. Import it first.")
    pairs = [pair for one in subjects(wanted, progress) for pair in reader.labelled(one, grade_group)]
    provenance = cnn_service.Provenance(
        significant_grade_group=grade_group,
        sources=[cohort.name for cohort in cohorts],
        sites=sorted({cohort.site for cohort in cohorts}),
        is_simulated=exams.filter(is_simulated=True).exists(),
        installation=installation(),
    )
    return Labelled(
        [lesion for lesion, _ in pairs], [label for _, label in pairs], provenance, reader.notes()
    )


def cut_lesions(
    findings: QuerySet[Finding], recipe: Recipe, progress: Progress
) -> dict[int, cnn_service.Lesion]:
    """By the finding's id, in an order that does not depend on the order of import."""
    require_for_volumes(recipe.preprocessing)
    by_exam, reader = defaultdict(list), _reader(recipe)
    for finding in findings.order_by("number"):
        by_exam[finding.exam_id].append(finding)
    lesions: dict[int, cnn_service.Lesion] = {}
    for subject in subjects(Exam.objects.filter(pk__in=findings.values("exam")), progress):
        own = by_exam[subject.exam.pk]
        lesions.update(zip((finding.pk for finding in own), reader.findings(subject, own), strict=True))
    return lesions


def lesions_to_score(
    cohorts: Collection[Cohort], recipe: Recipe, progress: Progress
) -> list[cnn_service.Lesion]:
    """The findings or, for simulated biopsy where there are any, the tracks."""
    exams = included_exams(cohorts)
    if recipe.family == SIMULATED_BIOPSY and (tracks := needle_tracks(exams)).exists():
        return [
            lesion
            for subject in subjects(exams.filter(pk__in=tracks.values("exam")), progress)
            for lesion in TrackReader().tracks(subject, list(tracks.filter(exam=subject.exam)))
        ]
    return list(cut_lesions(Finding.objects.filter(exam__in=exams), recipe, progress).values())


class _PatchReader(Reader):
    def __init__(self, preprocessing: Preprocessing) -> None:
        self._taken = preprocessing

    def findings(self, subject: Subject, findings: Sequence[Finding]) -> list[cnn_service.Lesion]:
        positions = [finding.position_lps_mm for finding in findings]
        patches = cnn_service.cut(model_volumes(subject.exam, self._taken.shapes), positions, self._taken)
        return [subject.lesion(one, patches=cut) for one, cut in zip(findings, patches, strict=True)]


def _reader(recipe: Recipe) -> Reader:
    if recipe.takes_patches:
        return _PatchReader(recipe.preprocessing)
    if recipe.family == ZONE_CLASSIFIERS:
        return MeasureReader()
    return TrackReader() if recipe.family == SIMULATED_BIOPSY else PointReader()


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
    if Role.DCE in preferred:
        phases, times_s = dce_phases(exam)
        if phases and (enhancement := enhancement_map(phases, times_s)):
            volumes[Role.DCE] = enhancement
    return volumes
