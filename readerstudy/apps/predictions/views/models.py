from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user
from readerstudy.apps.audit import trail
from readerstudy.apps.pages import download, refusal_shown, svg_response
from readerstudy.apps.predictions import bundles, cards, services
from readerstudy.apps.predictions.forms import BundleForm, NewModelForm, TrialForm
from readerstudy.apps.predictions.models import TrainedModel
from readerstudy.stats.wording import SIMULATED

_MODELS_A_PAGE = 20


def _listed() -> QuerySet[TrainedModel]:
    """Not a study's uploaded scores, nor a model that a study is still training: those are its team's."""
    return TrainedModel.objects.exclude(bundle="", job=None).select_related("job")


def _finished(pk: int) -> TrainedModel:
    return get_object_or_404(_listed().exclude(bundle=""), pk=pk)


@coordinators_only
def models(request: HttpRequest) -> HttpResponse:
    return _list_page(request)


@coordinators_only
@require_POST
def new(request: HttpRequest) -> HttpResponse:
    form, user = NewModelForm(request.POST), signed_in_user(request)
    if not form.is_valid():
        return _list_page(request, form=form)
    with refusal_shown(request, form), transaction.atomic():
        requested = services.request_model(form.model(), form.cleaned_data["cohorts"], user)
        services.start(requested, user)
        return redirect("predictions:model", requested.pk)
    return _list_page(request, form=form)


@coordinators_only
@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    form = BundleForm(request.POST, request.FILES, prefix="bundle")
    if form.is_valid():
        with refusal_shown(request, form):
            loaded = services.load_bundle(form.cleaned_data["name"], form.path(), signed_in_user(request))
            return redirect("predictions:model", loaded.pk)
    return _list_page(request, bundle_form=form)


def _list_page(request: HttpRequest, **posted: NewModelForm | BundleForm) -> HttpResponse:
    page = Paginator(_listed().prefetch_related("trials"), _MODELS_A_PAGE).get_page(request.GET.get("page"))
    blank = {"form": NewModelForm(), "bundle_form": BundleForm(prefix="bundle")}
    context = {"page": page, "rows": [cards.shown(one) for one in page], **blank, **posted}
    return render(request, "predictions/list.html", context)


@coordinators_only
def model(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(_listed(), pk=pk)
    shown, own = cards.shown(found), list(found.trials.filter(result__isnull=False))
    # The tests that came with a bundle are first on the card, and have no report.
    tests = shown.manifest.card.tests if shown.manifest else []
    reports = [*[(None, None)] * (len(tests) - len(own)), *((one, cards.trial_report(one)) for one in own)]
    context = {
        "shown": shown,
        "report": cards.training_report(found),
        "tests": [(test, *made) for test, made in zip(tests, reports, strict=False)],
        "unfinished_trials": found.trials.filter(result__isnull=True).select_related("job", "cohort"),
        "trial_form": TrialForm(),
        "notice": cards.SIMULATION_NOTICE if found.is_simulated else "",
    }
    return render(request, "predictions/model.html", context)


@coordinators_only
def curves(request: HttpRequest, pk: int, trial_pk: int | None = None) -> HttpResponse:
    # Imported here, so that the web server starts without matplotlib.
    from readerstudy.apps.predictions.plots import report_curves

    found = _finished(pk)
    trial = get_object_or_404(found.trials, pk=trial_pk) if trial_pk else None
    report = cards.trial_report(trial) if trial else cards.training_report(found)
    if not report or not report.plots:
        raise Http404
    is_simulated = found.is_simulated or (trial and trial.cohort.simulation_notice())
    return svg_response(report_curves(report.plots).svg(SIMULATED if is_simulated else ""))


@coordinators_only
def download_bundle(request: HttpRequest, pk: int) -> HttpResponse:
    found = _finished(pk)
    trail.record("model.downloaded", found, signed_in_user(request))
    return download(
        bundles.zipped(found), f"{slugify(found.name) or 'model'}{'-simulated' * found.is_simulated}.zip"
    )


@coordinators_only
@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(_listed(), pk=pk)
    for subject in (found, *found.trials.all()):
        services.cancel(subject)
    return redirect("predictions:model", pk)


@coordinators_only
@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    services.start(get_object_or_404(_listed(), pk=pk), signed_in_user(request))
    return redirect("predictions:model", pk)


@coordinators_only
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    found, form = _finished(pk), TrialForm(request.POST)
    if form.is_valid():
        services.try_on_cohort(found, form.cleaned_data["cohort"], signed_in_user(request))
    return redirect("predictions:model", pk)


@coordinators_only
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    with refusal_shown(request):
        services.delete_model(get_object_or_404(_listed(), pk=pk), signed_in_user(request))
        return redirect("predictions:list")
    return redirect("predictions:model", pk)
