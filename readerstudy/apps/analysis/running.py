"""Carries out one analysis, and keeps its result, its figures and the ratings that it rests on."""

from collections.abc import Iterator, Mapping

from django.db import transaction
from django.utils import timezone

import readerstudy
from readerstudy.apps.analysis import snapshots
from readerstudy.apps.analysis.models import Analysis, Figure
from readerstudy.apps.analysis.services import current_analysis, new_analysis
from readerstudy.apps.analysis.study_table import study_table
from readerstudy.apps.jobs.progress import part, stage
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.studies.models import Protocol, Study
from readerstudy.apps.studies.planned_analysis import planned_settings
from readerstudy.figures.bins import output_against_bins
from readerstudy.figures.canvas import Drawing
from readerstudy.figures.curves import froc_curves, roc_curves, roc_curves_by_stratum
from readerstudy.figures.intervals import interval_plot
from readerstudy.figures.scores import scores_by_case
from readerstudy.stats import FreeResponse, FrocAnalysis, Ratings, Settings, analyze, analyze_froc
from readerstudy.stats.binning import Binning

_TABLE_SHARE, _STATISTICS_SHARE = 0.25, 0.4


def up_to_date_analysis(study: Study, progress: Progress) -> Analysis:
    """The protocol's analysis of the study as it stands, run here and now if there is none."""
    if analysis := current_analysis(study):
        return analysis
    analysis = new_analysis(study, None, None)
    run(analysis, progress)
    return analysis


def run(analysis: Analysis, progress: Progress) -> None:
    progress(0, "Gathering the ratings")
    binnings: Mapping[str, Binning] = {}
    data: snapshots.Data
    marks = None
    if analysis.study:
        table = study_table(analysis.study, part(progress, 0, _TABLE_SHARE))
        data, binnings, marks = table.ratings, table.binnings, table.marks
        analysis.notes, analysis.study_state = table.notes, table.state
        analysis.simulation_notice = analysis.study.simulation_notice()
        _follow_protocol(analysis, analysis.study.protocol, table.ratings)
    else:
        assert analysis.ratings_file
        data = snapshots.unpack(analysis.ratings_file.snapshot).with_algorithms(analysis.algorithms)
        analysis.simulation_notice = "Simulated data." if snapshots.by_case(data).simulated else ""

    resampled = stage(
        progress, _TABLE_SHARE, _TABLE_SHARE + _STATISTICS_SHARE, "Computing intervals and tests"
    )
    settings = Settings.from_json(analysis.settings)
    result = (
        analyze_froc(data, settings, resampled)
        if isinstance(data, FreeResponse)
        else analyze(data, settings, resampled)
    )
    analysis.stored_result, analysis.is_free_response = result.to_json(), isinstance(data, FreeResponse)
    analysis.stored_lesion_result = analyze_froc(marks, settings).to_json() if marks else None
    analysis.snapshot_digest = snapshots.digest(data)
    analysis.snapshot, analysis.software_version = snapshots.pack(data), readerstudy.__version__

    drawings = list(_drawings(analysis, snapshots.by_case(data), binnings))
    start, figures = _TABLE_SHARE + _STATISTICS_SHARE, []
    for done, drawing in enumerate(drawings):
        progress(start + (1 - start) * done / len(drawings), "Drawing the figures")
        svg = drawing.svg(f"{analysis.simulation_notice} {'Exploratory.' * analysis.is_exploratory}".strip())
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


def _follow_protocol(analysis: Analysis, protocol: Protocol, ratings: Ratings) -> None:
    planned = planned_settings(protocol, ratings.columns)
    analysis.settings = analysis.settings or planned.to_json()
    analysis.is_exploratory = Settings.from_json(analysis.settings) != planned
    if analysis.is_exploratory:
        analysis.notes.insert(0, "Exploratory: these settings are not the protocol's.")
    elif protocol.primary_sides() and not planned.primary:
        analysis.is_exploratory = True
        analysis.notes.insert(
            0, "Exploratory: the protocol's primary comparison lacks one of its sides so far."
        )


def _drawings(analysis: Analysis, ratings: Ratings, binnings: Mapping[str, Binning]) -> Iterator[Drawing]:
    result = analysis.result
    yield interval_plot(result)
    if isinstance(result, FrocAnalysis):
        yield froc_curves(result)
        return
    yield from filter(None, (roc_curves(result), roc_curves_by_stratum(result), scores_by_case(ratings)))
    if analysis.lesion_result:
        yield froc_curves(analysis.lesion_result)
    for number, (model, binning) in enumerate(binnings.items(), 1):
        yield output_against_bins(model, number, binning)
