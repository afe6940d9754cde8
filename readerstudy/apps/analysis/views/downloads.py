from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from readerstudy.apps.accounts.access import signed_in_user, staff_only
from readerstudy.apps.analysis.blinding import reveal
from readerstudy.apps.analysis.export import Export
from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.analysis.study_sheets import study_sheets
from readerstudy.apps.audit import trail
from readerstudy.apps.pages import download, refusal_shown, svg_response
from readerstudy.apps.studies.access import team_study
from readerstudy.tables.writer import csv_bytes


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
    make = Export(analysis).downloads().get(name)
    if make is None:
        raise Http404
    trail.record("analysis.exported", analysis, signed_in_user(request), file=name)
    with refusal_shown(request):
        return download(make(), f"{analysis.study.slug}-{name}" if analysis.study else name)
    return redirect(analysis)


@staff_only
def readings(request: HttpRequest, slug: str) -> HttpResponse:
    """Needs no analysis, so the answers can be had even where none is possible."""
    study = team_study(request, slug)
    trail.record("study.readings_exported", study, signed_in_user(request))
    return download(csv_bytes(study_sheets(study)["readings"]), f"{study.slug}-readings.csv")
