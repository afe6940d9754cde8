"""A model's score for each of a study's cases, and what it rests on."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from cnn_service.sequences import labels
from readerstudy.apps.accounts.access import coordinators_only, signed_in_user, staff_only
from readerstudy.apps.pages import download
from readerstudy.apps.predictions import services as predictions
from readerstudy.apps.predictions.bundles import manifest_of
from readerstudy.apps.predictions.models import Saliency, Score
from readerstudy.apps.predictions.score_table import blank_rows
from readerstudy.apps.studies import scoring
from readerstudy.apps.studies.access import team_study
from readerstudy.apps.studies.models import ModelReader, StudyCase
from readerstudy.apps.studies.views.model import model_reader
from readerstudy.imaging.roles import Role
from readerstudy.tables.writer import csv_bytes

_CASES_A_PAGE = 100


@coordinators_only
def blank_table(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    return download(csv_bytes(blank_rows(scoring.labelled_findings(study))), f"{study.slug}-scores.csv")


@staff_only
def scores(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    reader = model_reader(request, slug, pk)
    cases = reader.study.cases.select_related("finding", "exam__patient")
    page = Paginator(cases, _CASES_A_PAGE).get_page(request.GET.get("page"))
    by_subject = {one.subject_id: one for one in scoring.study_scores(reader.study, [reader.model_id])}
    rows = [
        (case, score, labels(map(Role, score.gaps)))
        for case in page
        if (score := by_subject.get(case.subject_id))
    ]
    context = {"study": reader.study, "reader": reader, "page": page, "rows": rows}
    context["has_saliency"] = _has_saliency(reader)
    return render(request, "predictions/scores.html", context)


@staff_only
def saliency(request: HttpRequest, slug: str, pk: int, number: int) -> HttpResponse:
    reader = model_reader(request, slug, pk)
    case, score = _explicable(reader, number)
    if request.method == "POST":
        predictions.explain(score, signed_in_user(request))
        return redirect("studies:saliency", slug, pk, number)
    made = Saliency.objects.filter(score=score).defer("png").first()
    context = {
        "study": reader.study,
        "reader": reader,
        "case": case,
        "score": score,
        "job": made and made.job,
    }
    return render(request, "predictions/saliency.html", context)


@staff_only
def saliency_picture(request: HttpRequest, slug: str, pk: int, number: int) -> HttpResponse:
    _, score = _explicable(model_reader(request, slug, pk), number)
    return HttpResponse(
        bytes(get_object_or_404(Saliency.objects.exclude(png=b""), score=score).png), "image/png"
    )


def _has_saliency(reader: ModelReader) -> bool:
    return bool(reader.model.bundle) and manifest_of(reader.model).recipe.takes_patches


def _explicable(reader: ModelReader, number: int) -> tuple[StudyCase, Score]:
    if not _has_saliency(reader):
        raise Http404
    case = get_object_or_404(reader.study.cases, number=number)
    return case, get_object_or_404(Score, model=reader.model, finding=case.subject_id)
