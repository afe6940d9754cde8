from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user
from readerstudy.apps.cases import services
from readerstudy.apps.cases.models import Cohort, Exam, Finding
from readerstudy.apps.intake.forms import CohortForm, LinkTableForm
from readerstudy.apps.intake.views.listing import exam_rows
from readerstudy.apps.pages import download, refusal_shown, submitted
from readerstudy.imaging import limits
from readerstudy.tables.writer import csv_bytes

EXAMS_A_PAGE = 50


@coordinators_only
def cohorts(request: HttpRequest) -> HttpResponse:
    form = CohortForm(submitted(request))
    if form.is_valid():
        with refusal_shown(request, form):
            created = services.create_cohort(**form.cleaned_data, actor=signed_in_user(request))
            return redirect("intake:cohort", created.slug)
    listed = Cohort.objects.annotate(
        exam_count=Count("exams", distinct=True),
        finding_count=Count("exams__findings"),
        is_simulated=Exists(Exam.objects.filter(cohort=OuterRef("pk"), is_simulated=True)),
    ).order_by("name")
    sites = sorted({cohort.site for cohort in listed} - {""})
    return render(request, "intake/cohorts.html", {"form": form, "cohorts": listed, "sites": sites})


@coordinators_only
def cohort(request: HttpRequest, slug: str) -> HttpResponse:
    cohort = get_object_or_404(Cohort, slug=slug)
    search = request.GET.get("q", "").strip()
    exams = cohort.exams.filter(patient__pseudonym__icontains=search).order_by("patient__pseudonym", "pk")
    page = Paginator(exams, EXAMS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "cohort": cohort,
        "counts": cohort.exams.aggregate(exams=Count("pk"), patients=Count("patient", distinct=True)),
        "finding_count": Finding.objects.filter(exam__cohort=cohort).count(),
        "search": search,
        "page": page,
        "rows": exam_rows(request, page.object_list),
        "uploads": cohort.uploads.filter(is_complete=True)
        .select_related("job")
        .defer("problems", "staged_table")
        .annotate(awaits_review=Q(staged_table__isnull=False))[:5],
        "link_form": LinkTableForm(),
        "upload_limit": limits.MAX_UPLOAD_BYTES,
    }
    return render(request, "intake/cohort.html", context)


@coordinators_only
@require_POST
def link_table(request: HttpRequest, slug: str) -> HttpResponse:
    cohort = get_object_or_404(Cohort, slug=slug)
    numbers = [line.strip() for line in request.POST.get("numbers", "").splitlines() if line.strip()]
    rows = services.link_table(cohort, numbers, signed_in_user(request))
    return download(csv_bytes([("hospital_number", "pseudonym"), *rows]), f"{cohort.slug}-link-table.csv")
