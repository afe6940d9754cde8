"""The drawing page and its requests. Outlines, tracks and maps all betray the outcome."""

import numpy as np
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user
from readerstudy.apps.cases.models import Exam, Series
from readerstudy.apps.drawing import actions
from readerstudy.apps.drawing.state import exam_state
from readerstudy.apps.predictions import detection
from readerstudy.apps.predictions.models import ExamMap
from readerstudy.apps.truth.exposure import record_exposure
from readerstudy.apps.truth.regions import t2_grid
from readerstudy.apps.workstation import payloads
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray
from readerstudy.imaging.roles import Role


@coordinators_only
@require_safe
def page(request: HttpRequest, pk: int) -> HttpResponse:
    exam = _exam(pk)
    try:
        opening = _opening_lps_mm(exam)
    except InputError as refusal:
        messages.error(request, str(refusal))
        return redirect("intake:exam", exam.cohort.slug, pk)
    data = {
        "opening_lps_mm": opening.tolist(),
        "series": [payloads.series_payload(series, opening) for series in _shown_series(exam)],
        "findings": [
            {"label": f"Lesion {one.number}", "position": one.position_lps_mm} for one in exam.findings.all()
        ],
    }
    return render(
        request, "drawing/page.html", {"exam": exam, "data": data, "models": detection.track_models()}
    )


@coordinators_only
@require_safe
def volume(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    exam = _exam(pk)
    shown = _shown_series(exam)
    if number >= len(shown) or Role.T2_AXIAL not in exam.preferred_series():
        raise Http404
    voxels = payloads.voxels_payload(shown[number], _opening_lps_mm(exam))
    return HttpResponse(voxels, content_type="application/octet-stream")


@coordinators_only
@require_http_methods(["GET", "POST"])
def state(request: HttpRequest, pk: int) -> HttpResponse:
    """After the action that is posted, if any."""
    exam = _exam(pk)
    try:
        if request.method == "POST":
            actions.parse(request.body).perform(exam, signed_in_user(request))
        shown = exam_state(exam)
    except InputError as refusal:
        return JsonResponse({"message": str(refusal)}, status=400)
    record_exposure(request, [exam.patient_id])
    return JsonResponse(shown)


@coordinators_only
@require_safe
def overlay(request: HttpRequest, pk: int, model_id: int) -> HttpResponse:
    found = get_object_or_404(ExamMap, exam=pk, model=model_id, value__isnull=False)
    record_exposure(request, [found.exam.patient_id])
    return JsonResponse(payloads.overlay_payload(found.size or (), found.affine, found.content))


def _exam(pk: int) -> Exam:
    exams = Exam.objects.select_related("cohort", "patient").prefetch_related("series", "findings")
    return get_object_or_404(exams, pk=pk)


def _shown_series(exam: Exam) -> list[Series]:
    return [series for series in exam.series.all() if series.role != Role.OTHER]


def _opening_lps_mm(exam: Exam) -> FloatArray:
    middle, first = payloads.middle_lps_mm(t2_grid(exam)), exam.findings.first()
    return np.array(first.position_lps_mm) if first else middle
