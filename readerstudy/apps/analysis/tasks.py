"""Every process loads the tasks, so each imports its own work: scipy and matplotlib are slow to start."""

from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.jobs.downloads import maker
from readerstudy.apps.jobs.progress import part, tracked
from readerstudy.apps.jobs.registry import Progress, Queue, job
from readerstudy.apps.studies.models import Study

ANALYSE = "analysis.run"


@job(ANALYSE, Queue.SHORT)
def analyse(analysis_id: int, progress: Progress) -> None:
    from readerstudy.apps.analysis.running import run

    if analysis := Analysis.objects.filter(pk=analysis_id, finished_at=None).first():
        run(analysis, progress)


@maker("analysis.file")
def analysis_file(progress: Progress, analysis_id: int, name: str) -> bytes:
    from readerstudy.apps.analysis.export import Export

    return Export(Analysis.objects.get(pk=analysis_id), progress).downloads()[name]()


@maker("analysis.readings")
def readings_file(progress: Progress, study_id: int) -> bytes:
    from readerstudy.apps.analysis.study_sheets import study_sheets
    from readerstudy.tables.writer import csv_bytes

    rows = study_sheets(Study.objects.get(pk=study_id), part(progress, 0, 0.8))["readings"]
    return csv_bytes(tracked(rows, len(rows), part(progress, 0.8, 1), "Writing the table"))
