from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from readerstudy.apps.accounts.access import signed_in_user, staff_only
from readerstudy.apps.analysis.blinding import reveal
from readerstudy.apps.analysis.export import Export
from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.analysis.tasks import analysis_file, readings_file
from readerstudy.apps.audit import trail
from readerstudy.apps.jobs.downloads import followed
from readerstudy.apps.pages import svg_response
from readerstudy.apps.reading.results import reading_count
from readerstudy.apps.studies.access import team_study


def finished_analysis(request: HttpRequest, pk: int) -> Analysis:
    analysis = get_object_or_404(
        Analysis.visible_to(signed_in_user(request)), pk=pk, finished_at__isnull=False
    )
    reveal(request, analysis.study)
    return analysis


@staff_only
def figure(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    return svg_response(bytes(get_object_or_404(finished_analysis(request, pk).figures, name=name).svg))


@staff_only
def file(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    analysis = finished_analysis(request, pk)
    if answer := followed(request, study=analysis.study, notice=analysis.simulation_notice):
        return answer
    export = Export(analysis)
    if name not in export.downloads():
        raise Http404
    trail.record("analysis.exported", analysis, signed_in_user(request), file=name)
    file_name = f"{analysis.study.slug}-{name}" if analysis.study else name
    back = analysis.get_absolute_url()
    return analysis_file.respond(
        request, file_name, export.rows_behind(name), back, analysis_id=pk, name=name
    )


@staff_only
def readings(request: HttpRequest, slug: str) -> HttpResponse:
    """Needs no analysis, so the answers can be had even where none is possible."""
    study = team_study(request, slug)
    if answer := followed(request, study=study, notice=study.simulation_notice):
        return answer
    trail.record("study.readings_exported", study, signed_in_user(request))
    back = reverse("analysis:results", args=[slug])
    return readings_file.respond(
        request, f"{slug}-readings.csv", reading_count(study), back, study_id=study.pk
    )
