from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.jobs.registry import Progress, Queue, job

ANALYSE = "analysis.run"


@job(ANALYSE, Queue.SHORT)
def analyse(analysis_id: int, progress: Progress) -> None:
    # Imported here because every process loads the tasks, and matplotlib is slow to start.
    from readerstudy.apps.analysis.running import run

    if analysis := Analysis.objects.filter(pk=analysis_id, finished_at=None).first():
        run(analysis, progress)
