"""Carries out one analysis, and keeps its result, its figures and the ratings that it rests on."""

from collections.abc import Iterator, Mapping

from django.db import transaction
from django.utils import timezone

import readerstudy
from readerstudy.apps.analysis import snapshots
from readerstudy.apps.analysis.models import Analysis, Figure
from readerstudy.apps.analysis.services import new_analysis
from readerstudy.apps.analysis.study_table import current_state, study_table
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.studies.models import Study
from readerstudy.figures.bins import output_against_bins
from readerstudy.figures.canvas import Drawing
from readerstudy.figures.curves import froc_curves, roc_curves, roc_curves_by_stratum
from readerstudy.figures.intervals import interval_plot
from readerstudy.figures.scores import scores_by_case
from readerstudy.stats import FreeResponse, FrocAnalysis, Ratings, Settings, analyze, analyze_froc
from readerstudy.stats.binning import Binning

_TABLE_SHARE, _STATISTICS_SHARE = 0.1, 0.5


def up_to_date_analysis(study: Study, progress: Progress) -> Analysis:
    """The last one or, if the study has moved on, a new one with its settings, run here and now."""
    last = study.analyses.filter(finished_at__isnull=False).first()
    if last and last.study_state == current_state(study):
        return last
    analysis = new_analysis(study, Settings.from_json(last.settings) if last else Settings(), None)
    run(analysis, progress)
    return analysis


def run(analysis: Analysis, progress: Progress) -> None:
    progress(0, "Gathering the ratings")
    binnings: Mapping[str, Binning] = {}
    data: snapshots.Data
    if analysis.study:
        table = study_table(analysis.study)
        data, binnings = table.ratings, table.binnings
        analysis.notes, analysis.study_state = table.notes, table.state
        analysis.simulation_notice = analysis.study.simulation_notice()
    else:
        assert analysis.ratings_file
        data = snapshots.unpack(analysis.ratings_file.snapshot)
        data = snapshots.with_cases(data, snapshots.by_case(data).with_algorithms(analysis.algorithms))
        analysis.simulation_notice = "Simulated data." if snapshots.by_case(data).simulated else ""

    def resampled(share: float) -> None:
        progress(_TABLE_SHARE + share * _STATISTICS_SHARE, "Computing intervals and tests")

    settings = Settings.from_json(analysis.settings)
    result = (
        analyze_froc(data, settings, resampled)
        if isinstance(data, FreeResponse)
        else analyze(data, settings, resampled)
    )
    analysis.stored_result, analysis.is_free_response = result.to_json(), isinstance(data, FreeResponse)
    analysis.snapshot, analysis.software_version = snapshots.pack(data), readerstudy.__version__

    drawings = list(_drawings(analysis, snapshots.by_case(data), binnings))
    start, figures = _TABLE_SHARE + _STATISTICS_SHARE, []
    for done, drawing in enumerate(drawings):
        progress(start + (1 - start) * done / len(drawings), "Drawing the figures")
        svg = drawing.svg(analysis.simulation_notice)
        figures.append(
            Figure(
                analysis=analysis, name=drawing.name, title=drawing.title, caption=drawing.caption, svg=svg
            )
        )
    analysis.finished_at = timezone.now()
    with transaction.atomic():
        # It may have been deleted meanwhile, with a patient who was erased, and must not come back.
        if Analysis.objects.select_for_update().filter(pk=analysis.pk, finished_at=None).exists():
            analysis.save()
            Figure.objects.bulk_create(figures)


def _drawings(analysis: Analysis, ratings: Ratings, binnings: Mapping[str, Binning]) -> Iterator[Drawing]:
    result = analysis.result
    yield interval_plot(result)
    if isinstance(result, FrocAnalysis):
        yield froc_curves(result)
        return
    yield from filter(None, (roc_curves(result), roc_curves_by_stratum(result), scores_by_case(ratings)))
    for number, (model, binning) in enumerate(binnings.items(), 1):
        yield output_against_bins(model, number, binning)
