from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user, staff_only
from readerstudy.apps.accounts.services import create_account
from readerstudy.apps.accounts.views import show_new_link
from readerstudy.apps.pages import refusal_shown, submitted
from readerstudy.apps.studies import services
from readerstudy.apps.studies.access import team_study
from readerstudy.apps.studies.forms import ReaderCorrectionForm, ReaderForm, WithdrawalForm
from readerstudy.apps.studies.models import Study, StudyReader


@staff_only
def readers(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    return _page(request, study, ReaderForm(study, None))


@coordinators_only
@require_POST
def invite(request: HttpRequest, slug: str) -> HttpResponse:
    study, actor = team_study(request, slug), signed_in_user(request)
    form = ReaderForm(study, request.POST)
    if form.is_valid():
        with refusal_shown(request, form), transaction.atomic():
            known = form.cleaned_data.get("account")
            form.instance.user = known or create_account(form.new_account(), actor)
            services.add_reader(form.instance, actor)
            if known:
                messages.success(request, f"{known.name} is added, and will find the study on signing in.")
            else:
                show_new_link(request, form.instance.user)
            return redirect("studies:readers", slug)
    return _page(request, study, form)


@coordinators_only
@require_POST
def invite_again(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    # Once a reader has joined, a link would let its holder read in their name, so only admins issue those.
    waiting = team_study(request, slug).readers.filter(user__username__isnull=True, is_simulated=False)
    show_new_link(request, get_object_or_404(waiting, number=number).user)
    return redirect("studies:readers", slug)


@coordinators_only
@require_POST
def remove(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    reader = get_object_or_404(StudyReader, study=team_study(request, slug), number=number)
    with refusal_shown(request):
        services.remove_reader(reader, signed_in_user(request))
    return redirect("studies:readers", slug)


@coordinators_only
def correct(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    reader = get_object_or_404(StudyReader, study=team_study(request, slug), number=number)
    form = ReaderCorrectionForm(submitted(request), initial=vars(reader))
    if form.is_valid():
        with refusal_shown(request, form):
            services.correct_reader(reader, **form.cleaned_data, actor=signed_in_user(request))
            messages.success(request, f"The correction of {reader.label} is saved.")
            return redirect("studies:readers", slug)
    context = {"study": reader.study, "reader": reader, "form": form}
    return render(request, "studies/correct_reader.html", context)


@coordinators_only
def withdraw(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    reader = get_object_or_404(StudyReader, study=team_study(request, slug), number=number)
    form = WithdrawalForm(submitted(request))
    if form.is_valid():
        with refusal_shown(request, form):
            services.withdraw_reader(reader, form.cleaned_data["reason"], signed_in_user(request))
            messages.success(request, f"{reader.user.name} has withdrawn. Nobody else's worklist changed.")
            return redirect("studies:readers", slug)
    return render(request, "studies/withdraw.html", {"study": reader.study, "reader": reader, "form": form})


def _page(request: HttpRequest, study: Study, form: ReaderForm) -> HttpResponse:
    listed = study.readers.select_related("user").annotate(
        assigned=Count("assignments"),
        read=Count("assignments__submitted_at"),
        last_read=Max("assignments__submitted_at"),
    )
    context = {
        "study": study,
        "form": form,
        "readers": listed.order_by("number"),
        "can_invite": signed_in_user(request).is_coordinator and (study.is_draft or study.is_open),
        "has_blocks": study.protocol.blocks > 1 and not study.is_draft,
    }
    return render(request, "studies/readers.html", context)
