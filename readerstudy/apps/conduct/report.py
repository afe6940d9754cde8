"""A study's report, as one HTML file that needs nothing else."""

import base64

from django.template.loader import render_to_string
from django.utils import timezone

from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.audit import trail
from readerstudy.apps.conduct import population, reading_summary
from readerstudy.apps.conduct.deviations import deviations
from readerstudy.apps.conduct.locking import missing_readings
from readerstudy.apps.conduct.models import Lock
from readerstudy.apps.conduct.progress import progress_board
from readerstudy.apps.jobs.progress import part, unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.reading.results import analysed_answer, submitted_readings
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.description import described
from readerstudy.apps.studies.models import Study

REPORTED = "study.reported"


def render_report(study: Study, analysis: Analysis, progress: Progress = unwatched) -> bytes:
    readings = submitted_readings(study, part(progress, 0, 0.5))
    progress(0.5, "Summing up the readings")
    truth, counts, board = outcomes(study), analysis.result.counts, progress_board(study)
    context = {
        "study": study,
        "protocol": study.protocol,
        "protocol_items": described(study),
        "answer": analysed_answer(ReadingForm.of(study)),
        "analysis": analysis,
        "result": analysis.result,
        "figures": [(figure, base64.b64encode(figure.svg).decode()) for figure in analysis.figures.all()],
        "flow": population.flow(study, counts.diseased_cases + counts.healthy_cases),
        "characteristics": list(population.characteristics(study, truth)),
        "board": board,
        "experienced": sum(row.reader.group == row.reader.Group.EXPERIENCED for row in board),
        "arms": list(reading_summary.by_arm(study, readings, truth)),
        "positive_from": reading_summary.POSITIVE_FROM,
        "changes": reading_summary.changes_of_mind(study, readings, truth),
        "self_agreement": list(reading_summary.self_agreement(readings)),
        "missing": missing_readings(study),
        "deviations": deviations(study),
        "explorations": study.analyses.filter(is_exploratory=True).count(),
        "lock": Lock.objects.filter(study=study).first(),
        "head": trail.current_head(),
        "made_at": timezone.now(),
    }
    progress(0.9, "Writing the report")
    return render_to_string("conduct/report.html", context).encode()
