from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user, staff_only
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.pages import refusal_shown
from readerstudy.apps.predictions.forms import TrainingForm
from readerstudy.apps.studies import scoring
from readerstudy.apps.studies.access import team_study
from readerstudy.apps.studies.models import Study


@staff_only
def model(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    return _page(request, study, TrainingForm(initial={"cohorts": study.cohorts.all()}))


@coordinators_only
@require_POST
def train(request: HttpRequest, slug: str) -> HttpResponse:
    study, form = team_study(request, slug), TrainingForm(request.POST)
    if form.is_valid():
        with refusal_shown(request, form):
            scoring.train_model(study, **form.cleaned_data, actor=signed_in_user(request))
            return redirect("studies:model", slug)
    return _page(request, study, form)


@coordinators_only
@require_POST
def retry(request: HttpRequest, slug: str) -> HttpResponse:
    scoring.start_scoring(team_study(request, slug), signed_in_user(request))
    return redirect("studies:model", slug)


@coordinators_only
@require_POST
def cancel(request: HttpRequest, slug: str) -> HttpResponse:
    for reader in team_study(request, slug).model_readers.all():
        if reader.job:
            jobs.cancel(reader.job)
    return redirect("studies:model", slug)


def _page(request: HttpRequest, study: Study, form: TrainingForm) -> HttpResponse:
    scores = [score for model in scoring.model_scores(study) for score in model.scores.values()]
    context = {
        "study": study,
        "form": form,
        "reader": study.model_readers.first(),
        "is_busy": scoring.is_scoring(study),
        "held_out": sum(score.fold is not None for score in scores),
        "unseen": sum(score.fold is None for score in scores),
    }
    return render(request, "studies/model.html", context)
