from collections.abc import Callable
from copy import copy
from functools import partial

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user, staff_only
from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.pages import refusal_shown, submitted
from readerstudy.apps.studies import scoring, services
from readerstudy.apps.studies.access import team_study
from readerstudy.apps.studies.checklist import checklist
from readerstudy.apps.studies.forms import DetailsForm, StudyForm, TeamForm
from readerstudy.apps.studies.models import Aid, Assignment, Study, StudyCase
from readerstudy.apps.studies.tasks import WORKLISTS
from readerstudy.apps.studies.worklists import request_update

_CHANGES: dict[str, tuple[Callable[[Study, User], None], str]] = {
    "open": (partial(services.open_study, may_use_job=True), "The study is open for reading."),
    "close": (services.close_study, "The study is closed. Readers can no longer open or submit cases."),
    "reopen": (services.reopen_study, "The study is open again."),
    "worklists": (request_update, "The worklists are being brought up to date."),
}


@staff_only
def studies(request: HttpRequest) -> HttpResponse:
    listed = Study.objects.visible_to(signed_in_user(request)).annotate(
        reader_count=Count("readers", distinct=True),
        assigned=Count("readers__assignments"),
        read=Count("readers__assignments", filter=Q(readers__assignments__submitted_at__isnull=False)),
        is_simulated=Exists(StudyCase.objects.filter(study=OuterRef("pk"), exam__is_simulated=True)),
    )
    context = {"studies": listed.order_by("-created_at"), "has_cohorts": Cohort.objects.exists()}
    return render(request, "studies/list.html", context)


@coordinators_only
def new(request: HttpRequest) -> HttpResponse:
    form = StudyForm(submitted(request), initial={"cohorts": request.GET.getlist("cohort")})
    if form.is_valid():
        with refusal_shown(request, form):
            study = services.create_study(
                form.instance, form.cleaned_data["cohorts"], signed_in_user(request)
            )
            return redirect("studies:cases", study.slug)
    return render(request, "studies/new.html", {"form": form})


@coordinators_only
def details(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    # A form writes into its instance, even what is then refused.
    form = DetailsForm(submitted(request), instance=copy(study))
    if form.is_valid():
        with refusal_shown(request, form):
            services.set_details(study, actor=signed_in_user(request), **form.cleaned_data)
            return redirect("studies:overview", slug)
    return render(request, "studies/details.html", {"study": study, "form": form})


@staff_only
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    readings = Assignment.objects.filter(reader__study=study).aggregate(
        assigned=Count("pk"), read=Count("submitted_at")
    )
    items = checklist(study) if study.is_draft else []
    context = {
        "study": study,
        "checklist": items,
        "is_incomplete": any(item.is_missing for item in items),
        "has_aids": Aid.objects.filter(case__study=study).exists(),
        "is_scored": bool(scoring.model_scores(study)),
        "is_scoring": scoring.is_scoring(study),
        "worklists_job": jobs.latest(WORKLISTS, study.pk),
        "team_form": TeamForm(study),
    }
    return render(request, "studies/overview.html", context | readings)


@coordinators_only
@require_POST
def change_status(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    if change := _CHANGES.get(request.POST.get("change", "")):
        with refusal_shown(request):
            change[0](study, signed_in_user(request))
            messages.success(request, change[1])
    return redirect("studies:overview", slug)


@coordinators_only
@require_POST
def cancel_job(request: HttpRequest, slug: str, kind: str, page: str) -> HttpResponse:
    """kind: of a job whose subject is the study. page: the name of the one that shows it."""
    if job := jobs.latest(kind, team_study(request, slug).pk):
        jobs.cancel(job)
    return redirect(page, slug)


@coordinators_only
@require_POST
def add_member(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    if (form := TeamForm(study, request.POST)).is_valid():
        services.add_to_team(study, form.cleaned_data["member"], signed_in_user(request))
    return redirect("studies:overview", slug)


@coordinators_only
@require_POST
def remove_member(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    study = team_study(request, slug)
    with refusal_shown(request):
        services.remove_from_team(study, get_object_or_404(study.team, pk=pk), signed_in_user(request))
    return redirect("studies:overview", slug)


@coordinators_only
@require_POST
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    with refusal_shown(request):
        services.delete_draft(team_study(request, slug), signed_in_user(request))
    return redirect("studies:list")
