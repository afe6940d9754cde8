"""Making what an aided arm shows of each case."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from scipy import ndimage

from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Finding
from readerstudy.apps.jobs.progress import part, unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.predictions import work
from readerstudy.apps.predictions.detection import detect
from readerstudy.apps.predictions.models import Score, TrainedModel
from readerstudy.apps.predictions.overlay import saliency_volumes
from readerstudy.apps.protocol.overlays import overlay_fields
from readerstudy.apps.studies.amendments import require_unlocked
from readerstudy.apps.studies.models import Aid, Protocol, Study, StudyCase
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.roles import Role

_FINER = 4
# A finding whose every spot adds less than this, in log odds, is not shown at full strength.
_STRONG_EFFECT = 1.0


def prepare(study: Study, progress: Progress) -> None:
    """All or none: while there is none, a failed aid can still be replaced."""
    made = Aid.objects.filter(case__study=study)
    if made.exists():
        return
    protocol = study.protocol
    cases = study.cases_and_training() if protocol.can_aid_any_case else study.cases.all()
    make = _of_exams if study.task == Study.Task.DETECT else _of_findings
    aids = list(make(protocol, list(cases.select_related("exam")), progress))
    with transaction.atomic():
        require_unlocked(study)
        if not made.exists():
            Aid.objects.bulk_create(aids, batch_size=50)
            trail.record("study.aids_prepared", study, None, cases=len(aids))


def finding_scores(model: TrainedModel, findings: QuerySet[Finding], progress: Progress) -> dict[int, Score]:
    """By the finding's id. A patient whom the model trained on gets the fold that left them out."""
    if not model.is_table:
        work.score(model, findings, progress)
    return {score.subject_id: score for score in Score.objects.filter(model=model, finding__in=findings)}


def _of_findings(protocol: Protocol, cases: Sequence[StudyCase], progress: Progress) -> Iterator[Aid]:
    assert protocol.aid_model
    findings = Finding.objects.filter(pk__in=[case.subject_id for case in cases])
    scoring_share = 0.1 if protocol.shows_saliency else 1
    scores = finding_scores(protocol.aid_model.model, findings, part(progress, 0, scoring_share))
    for done, case in enumerate(cases):
        score, overlay = scores[case.subject_id], {}
        if protocol.shows_saliency:
            progress(
                scoring_share + (1 - scoring_share) * done / len(cases), "Working out each finding's saliency"
            )
            overlay = _saliency_fields(saliency_volumes(score, unwatched))
        yield Aid(
            case=case, score=score.value, category=protocol.category(score.value, score.head), **overlay
        )


def _of_exams(protocol: Protocol, cases: Sequence[StudyCase], progress: Progress) -> Iterator[Aid]:
    """It looks at no finding and no lesion mask."""
    for done, case in enumerate(cases):
        progress(done / len(cases), "Preparing each exam's map")
        overlay: dict[str, Any]
        if protocol.detector:
            probability, highest = detect(protocol.detector, case.exam)
            overlay = overlay_fields(probability)
        else:
            maps = protocol.study.detection_maps.filter(exam=case.exam)
            overlay = dict(maps.values("size", "affine", "strengths", "highest").get())
            highest = overlay.pop("highest")
        yield Aid(case=case, score=highest, category=protocol.category(highest, ""), **overlay)


def _saliency_fields(effects: Mapping[Role, Volume]) -> dict[str, Any]:
    """What speaks for cancer, summed over the axial sequences, whose patches cover the same square."""
    axial = [one for role, one in effects.items() if role not in (Role.T2_SAGITTAL, Role.T2_CORONAL)]
    if not axial:
        return {}
    effect = ndimage.zoom(
        sum(one.voxels for one in axial), (1, _FINER, _FINER), mode="nearest", grid_mode=True
    )
    coarse, first = axial[0].grid, (1 / _FINER - 1) / 2
    steps = coarse.affine[:3, :3].T / np.array([[_FINER], [_FINER], [1]])
    grid = Grid.from_steps(effect.shape[::-1], coarse.position_lps_mm([first, first, 0]), steps)
    return overlay_fields(Volume(effect / max(effect.max(), _STRONG_EFFECT), grid))
