from typing import cast

from django.core.files.uploadedfile import TemporaryUploadedFile
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.intake import quarantine, table_import, uploads
from readerstudy.apps.intake.forms import BasisForm
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.intake.staging import StagedTable
from readerstudy.apps.intake.tasks import IMPORT
from readerstudy.apps.intake.views.listing import exam_rows
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.truth.exposure import record_exposure
from readerstudy.errors import InputError
from readerstudy.imaging.problems import Level

ROWS_A_PAGE = 100
EXAMS_SHOWN = 20


@coordinators_only
@require_POST
def send(request: HttpRequest, slug: str, pk: int | None = None) -> HttpResponse:
    """Takes one part of an upload. Answers with the address for the next or, after the last, its page."""
    owner = {"cohort": get_object_or_404(Cohort, slug=slug), "created_by": signed_in_user(request)}
    upload = get_object_or_404(Upload, pk=pk, is_complete=False, **owner) if pk else Upload(**owner)
    files = cast(list[TemporaryUploadedFile], request.FILES.getlist("exams"))
    # A browser sends a file's name without its folders, so the page adds those.
    names = request.POST.getlist("name") or [str(file.name) for file in files]
    numbers = request.POST.getlist("source") or [str(number) for number in range(1, len(files) + 1)]
    if not (len(names) == len(numbers) == len(files) and all(number.isdecimal() for number in numbers)):
        return JsonResponse({"error": "The upload is malformed. Reload the page and try again."}, status=400)
    table = cast(TemporaryUploadedFile | None, request.FILES.get("table"))
    upload.skip_damaged = "skip_damaged" in request.POST
    try:
        uploads.receive(upload, list(zip(map(int, numbers), names, files, strict=True)), table)
        if "more" not in request.POST:
            uploads.complete(upload)
    except InputError as refusal:
        quarantine.delete(upload)
        return JsonResponse({"error": f"{refusal} Nothing was imported."}, status=400)
    return JsonResponse(
        {"next": reverse("intake:upload" if upload.is_complete else "intake:send", args=[slug, upload.pk])}
    )


@coordinators_only
def upload(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    upload = _sent(slug, pk)
    is_busy = bool(upload.job and upload.job.is_active)
    problems = sorted(upload.problem_list(), key=lambda problem: list(Level).index(problem.level))
    context = {
        "cohort": upload.cohort,
        "upload": upload,
        "is_busy": is_busy,
        "has_images": upload.job and upload.job.kind == IMPORT,
        "exam_count": upload.exams.count(),
        "rows": exam_rows(request, upload.exams.order_by("-pk")[:EXAMS_SHOWN]),
        "problems": [problem for problem in problems if problem.level != Level.NOTE],
        "notes": [problem for problem in problems if problem.level == Level.NOTE],
    }
    if upload.staged_table and not is_busy:
        table = StagedTable.from_json(upload.staged_table)
        plan = table_import.plan(upload.cohort, table)
        # All of the table's patients, since whoever sent it has had it in hand.
        record_exposure(request, (one.record.exam.patient_id for one in plan.outcomes if one.record))
        faults_first = sorted(plan.outcomes, key=lambda outcome: not outcome.error)
        context |= {
            "columns": sorted(table.columns.items(), key=lambda column: column[1]),
            "plan": plan,
            "page": Paginator(faults_first, ROWS_A_PAGE).get_page(request.GET.get("page")),
            "basis_form": BasisForm(),
        }
    return render(request, "intake/upload.html", context)


@coordinators_only
@require_POST
def settle_table(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    upload, form = _sent(slug, pk), BasisForm(request.POST)
    if "discard" in request.POST:
        uploads.discard_table(upload)
    elif form.is_valid():
        uploads.accept_table(upload, form.cleaned_data["basis"], signed_in_user(request))
    return redirect("intake:upload", slug, pk)


@coordinators_only
@require_POST
def cancel(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    if job := _sent(slug, pk).job:
        jobs.cancel(job)
    return redirect("intake:upload", slug, pk)


def _sent(slug: str, pk: int) -> Upload:
    return get_object_or_404(
        Upload.objects.select_related("cohort", "job"), cohort__slug=slug, pk=pk, is_complete=True
    )
