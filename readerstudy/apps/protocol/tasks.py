"""Every process loads the tasks, so each imports its work only when it runs."""

from readerstudy.apps.intake.models import Upload
from readerstudy.apps.jobs.registry import Progress, Queue, job
from readerstudy.apps.studies.models import Study
from readerstudy.apps.studies.tasks import PREPARE_AIDS

FIT_CUT_POINTS, ADD_MAPS = "protocol.fit_cut_points", "protocol.add_maps"


@job(PREPARE_AIDS, Queue.MODELS)
def prepare_aids(study_id: int, progress: Progress) -> None:
    from readerstudy.apps.protocol import aids

    aids.prepare(Study.objects.get(pk=study_id), progress)


@job(FIT_CUT_POINTS, Queue.MODELS)
def fit_cut_points(study_id: int, progress: Progress) -> None:
    from readerstudy.apps.protocol import cut_points

    cut_points.fit(Study.objects.get(pk=study_id), progress)


@job(ADD_MAPS, Queue.SHORT)
def add_maps(upload_id: int, progress: Progress) -> None:
    from readerstudy.apps.protocol import maps

    maps.add_uploaded_maps(Upload.objects.get(pk=upload_id), progress)
