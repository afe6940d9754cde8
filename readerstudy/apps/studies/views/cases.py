from collections import Counter

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user, staff_only
from readerstudy.apps.cases.models import Zone
from readerstudy.apps.pages import refusal_shown
from readerstudy.apps.studies import services
from readerstudy.apps.studies.access import team_study
from readerstudy.apps.studies.candidates import candidates
from readerstudy.apps.studies.forms import SampleForm, TruthForm
from readerstudy.apps.studies.models import Study
from readerstudy.apps.truth.exposure import record_exposure


@staff_only
def cases(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    return _page(request, study, {case.subject_id for case in study.cases.all()})


@coordinators_only
@require_POST
def pick(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    ticked = {int(value) for value in request.POST.getlist("case") if value.isdecimal()}
    with refusal_shown(request):
        services.set_cases(study, ticked, signed_in_user(request))
        messages.success(request, f"The study now has {len(ticked)} cases.")
        return redirect("studies:cases", slug)
    return _page(request, study, ticked)


@coordinators_only
@require_POST
def sample(request: HttpRequest, slug: str) -> HttpResponse:
    study, form = team_study(request, slug), SampleForm(request.POST)
    if not form.is_valid():
        messages.error(request, "Give the number of cases as a whole number, 2 or more.")
        return redirect("studies:cases", slug)
    with refusal_shown(request):
        services.sample_cases(study, form.cleaned_data["size"], signed_in_user(request))
        messages.success(request, f"{form.cleaned_data['size']} cases were drawn, with seed {study.seed}.")
    return redirect("studies:cases", slug)


@coordinators_only
@require_POST
def reverse_truth(request: HttpRequest, slug: str) -> HttpResponse:
    form = TruthForm(team_study(request, slug), request.POST)
    if not form.is_valid():
        messages.error(request, "Choose a case, and give the reason in up to 500 characters.")
        return redirect("studies:cases", slug)
    with refusal_shown(request):
        services.reverse_truth(**form.cleaned_data, actor=signed_in_user(request))
        messages.success(request, f"The truth of {form.cleaned_data['case']} is amended.")
    return redirect("studies:cases", slug)


def _page(request: HttpRequest, study: Study, ticked: set[int]) -> HttpResponse:
    eligible = candidates(study)
    labels = {case.subject_id: case.label for case in study.cases.all()}
    can_edit = study.is_draft and signed_in_user(request).is_coordinator
    shown = eligible if can_edit else [pk for pk in labels if pk in eligible]
    record_exposure(request, (eligible[pk].exam.patient_id for pk in shown))
    counts = Counter((eligible[pk].zone, eligible[pk].is_significant) for pk in labels if pk in eligible)
    zones = [zone for zone in ("", *Zone.values) if counts[zone, True] + counts[zone, False]]
    context = {
        "study": study,
        "can_edit": can_edit,
        "rows": [(pk, eligible[pk], labels.get(pk, ""), pk in ticked) for pk in shown],
        "case_count": len(labels),
        "balance": [(zone, counts[zone, True], counts[zone, False]) for zone in zones],
        "truth_form": TruthForm(study),
        "sample_form": SampleForm(initial={"size": min(len(eligible), 32)}),
    }
    return render(request, "studies/cases.html", context)
