"""Every process loads the tasks, so each imports its own work: scipy is slow to start."""

from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.jobs.downloads import maker
from readerstudy.apps.jobs.registry import Progress, Queue, job
from readerstudy.apps.studies.models import Study

LOCK, REMIND = "conduct.lock", "conduct.remind"


@job(LOCK, Queue.SHORT)
def lock(study_id: int, progress: Progress) -> None:
    from readerstudy.apps.conduct.locking import lock_as_signed

    study = Study.objects.get(pk=study_id)
    if not study.is_locked:
        lock_as_signed(study, progress)


@job(REMIND, Queue.SHORT)
def remind(study_id: int, progress: Progress) -> None:
    from readerstudy.apps.conduct.reminders import send_reminders

    send_reminders(Study.objects.get(pk=study_id), progress)


@maker("conduct.report")
def report_file(progress: Progress, study_id: int, analysis_id: int) -> bytes:
    from readerstudy.apps.conduct.report import render_report

    return render_report(Study.objects.get(pk=study_id), Analysis.objects.get(pk=analysis_id), progress)
