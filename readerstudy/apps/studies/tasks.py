from readerstudy.apps.jobs.progress import part, stage
from readerstudy.apps.jobs.registry import Progress, Queue, job
from readerstudy.apps.studies.models import ModelReader, Study

SCORE, WORKLISTS = "studies.score", "studies.worklists"
# Opening a study starts it, and the `protocol` app does its work.
PREPARE_AIDS = "protocol.prepare_aids"
_TRAINING_SHARE = 0.95


@job(SCORE, Queue.MODELS)
def score_study(reader_id: int, progress: Progress) -> None:
    # Imported here because every process loads the tasks, and only this one needs the models.
    from readerstudy.apps.predictions import detection, work

    reader = ModelReader.objects.get(pk=reader_id)
    study, model = reader.study, reader.model
    start = 0.0 if model.bundle else _TRAINING_SHARE
    work.train(model, part(progress, 0, start), study.findings())
    # Until the study opens, its cases and their images may still change.
    if Study.objects.get(pk=study.pk).is_draft:
        return
    if study.task == Study.Task.DETECT:
        detection.score_exams(model, study.exams(), stage(progress, start, 1, "Mapping the exams"))
    else:
        work.score(model, study.findings(), part(progress, start, 1))


@job(WORKLISTS, Queue.SHORT)
def update_worklists(study_id: int, progress: Progress) -> None:
    # Imported here because it starts this job.
    from readerstudy.apps.studies import worklists

    study = Study.objects.get(pk=study_id)
    worklists.update_worklists(study, study.readers.all(), progress)
