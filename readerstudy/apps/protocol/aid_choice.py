"""Choosing the model that aids readers, and the scores at which its categories start."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from readerstudy.apps.accounts.models import User
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.predictions.models import TrainedModel
from readerstudy.apps.protocol.services import NO_CUT_POINTS, write
from readerstudy.apps.protocol.tasks import FIT_CUT_POINTS
from readerstudy.apps.studies.amendments import amending, drafting
from readerstudy.apps.studies.checklist import aid_faults
from readerstudy.apps.studies.models import Aid, Assignment, ModelReader, Study
from readerstudy.apps.studies.services import start_preparing_aids
from readerstudy.apps.studies.worklists import training_arm
from readerstudy.errors import InputError


def was_shown(study: Study) -> bool:
    return Assignment.objects.filter(reader__study=study, arm__is_aided=True, seen_at__isnull=False).exists()


@contextmanager
def changing_aid(study: Study, actor: User, reason: str = "") -> Iterator[None]:
    """In an open study it is an amendment, until the first reader has been sent any aid."""
    with amending(study, actor, reason):
        study.protocol.refresh_from_db()
        if study.protocol.is_aid_busy:
            raise InputError("The aid is being worked on. Wait for that, or cancel it.")
        if was_shown(study):
            raise InputError("A reader has been shown the aid, and all must get the same, so it stays.")
        yield
        if not study.is_draft:
            if fault := next(aid_faults(study), ""):
                raise InputError(fault)
            Aid.objects.filter(case__study=study).delete()
            unread_training = Assignment.objects.filter(reader__study=study, session=0, submitted_at=None)
            unread_training.update(arm=training_arm(study.protocol))
            start_preparing_aids(study, actor)


def choose_model(
    study: Study, model: ModelReader | TrainedModel | None, actor: User, shows_saliency: bool = False
) -> None:
    """Within `changing_aid`. model: one of the study's, a whole-gland one, or None for uploaded maps."""
    protocol = study.protocol
    if model != (protocol.aid_model or protocol.detector):
        write(study, actor, **NO_CUT_POINTS)
    if study.task == Study.Task.DETECT:
        write(study, actor, detector_id=model and model.pk)
    else:
        write(study, actor, aid_model_id=model and model.pk)
        write(study, actor, shows_saliency=shows_saliency and protocol.can_aid_any_case)


def type_cut_points(study: Study, points: Sequence[float], actor: User) -> None:
    """Within `changing_aid`."""
    if len(points) != 4 or list(points) != sorted(set(points)):
        raise InputError("Give four rising scores: where categories 2, 3, 4 and 5 start.")
    is_probability = study.task == Study.Task.DETECT or study.protocol.can_aid_any_case
    if is_probability and not (points[0] > 0 and points[-1] <= 1):
        raise InputError("This aid's scores run from 0 to 1. Give cut-points in that range.")
    write(
        study,
        actor,
        cut_points={"": list(points)},
        cut_points_source="They were typed in.",
        cut_points_patient_ids=[],
    )


def start_fitting(study: Study, earlier: Study | None, actor: User) -> None:
    """Within `changing_aid`. earlier: whose readers the categories follow. None takes the reports."""
    with drafting(study, "the patients that its categories are fitted on"):
        protocol = study.protocol
        if not protocol.can_aid_any_case:
            raise InputError("Uploaded scores and maps cover no other patients. Type the cut-points.")
        if protocol.aid_model and not protocol.aid_model.model.bundle:
            raise InputError("The model has not finished training. Wait for it, or type the cut-points.")
        write(study, actor, cut_points_study_id=earlier and earlier.pk, **NO_CUT_POINTS)
        protocol.aid_job = jobs.start(FIT_CUT_POINTS, study.pk, actor)
        protocol.save(update_fields=["aid_job"])
