"""One exam's page, where a coordinator checks what the import made of it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user
from readerstudy.apps.cases import services
from readerstudy.apps.cases.models import Exam, Finding, Series
from readerstudy.apps.intake.completeness import remarks
from readerstudy.apps.intake.forms import ExclusionForm, RoleForm
from readerstudy.apps.intake.views.listing import exam_rows
from readerstudy.apps.pages import refusal_shown
from readerstudy.apps.truth.exposure import record_exposure
from readerstudy.apps.truth.models import LesionMask
from readerstudy.apps.truth.services import remove_exam_truth
from readerstudy.imaging.roles import MaskKind, Role
from readerstudy.imaging.thumbnails import thumbnail

OUTLINE_COLOURS = {
    MaskKind.ZONES: (90, 200, 120),
    MaskKind.GLAND: (80, 190, 255),
    MaskKind.URINE: (255, 220, 80),
    MaskKind.LESION: (255, 80, 80),
}


@coordinators_only
def exam(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    exam = _exam(slug, pk)
    series = sorted(exam.series.all(), key=lambda one: list(Role).index(Role(one.role)))
    siblings = exam.cohort.exams.order_by("patient__pseudonym", "pk")
    order = list(siblings.values_list("pk", flat=True))
    place = order.index(exam.pk)
    context = {
        "cohort": exam.cohort,
        "exam": exam,
        "row": exam_rows(request, [exam])[0],
        "remarks": list(remarks(exam)),
        "shown": _finding_shown(request, exam),
        "in_use": [one for one in series if one.is_preferred],
        "others": [one for one in series if not one.is_preferred],
        "roles": list(Role),
        "has_masks": exam.anatomy_masks.exists() or LesionMask.objects.filter(exam=exam).exists(),
        "exclusion_form": ExclusionForm(initial={"exclusion": exam.exclusion}),
        "previous": order[place - 1] if place else None,
        "next": order[place + 1] if place + 1 < len(order) else None,
    }
    return render(request, "intake/exam.html", context)


@coordinators_only
def picture(request: HttpRequest, slug: str, pk: int, series_id: int) -> HttpResponse:
    exam = _exam(slug, pk)
    series = get_object_or_404(Series, exam=exam, pk=series_id)
    masks = [
        (mask.volume(), OUTLINE_COLOURS[MaskKind(mask.kind)]) for mask in exam.anatomy_masks.order_by("-kind")
    ]
    masks += [
        (mask.volume(), OUTLINE_COLOURS[MaskKind.LESION]) for mask in LesionMask.objects.filter(exam=exam)
    ]
    if LesionMask.objects.filter(exam=exam).exists():
        record_exposure(request, [exam.patient_id])
    finding = _finding_shown(request, exam)
    centre = (
        finding.position_lps_mm
        if finding
        else exam.preferred_series().get(Role.T2_AXIAL, series).grid.centre_lps_mm
    )
    findings = [(one.number, one.position_lps_mm) for one in exam.findings.all()]
    return HttpResponse(thumbnail(series.volume(), centre, findings, masks), "image/png")


@coordinators_only
@require_POST
def correct_series(request: HttpRequest, slug: str, pk: int, series_id: int) -> HttpResponse:
    series, form = get_object_or_404(Series, exam=_exam(slug, pk), pk=series_id), RoleForm(request.POST)
    with refusal_shown(request):
        if form.is_valid():
            services.set_role(series, form.cleaned_data["role"], signed_in_user(request))
        if "use" in request.POST:
            services.choose_series(series, signed_in_user(request))
    return redirect("intake:exam", slug, pk)


@coordinators_only
@require_POST
def exclude(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    exam, form = _exam(slug, pk), ExclusionForm(request.POST)
    if form.is_valid():
        with refusal_shown(request):
            services.set_exclusion(exam, form.cleaned_data["exclusion"], signed_in_user(request))
    return redirect("intake:exam", slug, pk)


@coordinators_only
@require_POST
def remove_finding(request: HttpRequest, slug: str, pk: int, number: int) -> HttpResponse:
    with refusal_shown(request):
        finding = get_object_or_404(Finding, exam=_exam(slug, pk), number=number)
        services.remove_finding(finding, signed_in_user(request))
    return redirect("intake:exam", slug, pk)


@coordinators_only
@require_POST
def remove_truth(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    with refusal_shown(request):
        remove_exam_truth(_exam(slug, pk), signed_in_user(request))
    return redirect("intake:exam", slug, pk)


def _exam(slug: str, pk: int) -> Exam:
    exams = Exam.objects.select_related("cohort", "patient").prefetch_related("series", "findings")
    return get_object_or_404(exams, cohort__slug=slug, pk=pk)


def _finding_shown(request: HttpRequest, exam: Exam) -> Finding | None:
    findings = {str(finding.number): finding for finding in exam.findings.all()}
    return findings.get(request.GET.get("finding", "")) or next(iter(findings.values()), None)
