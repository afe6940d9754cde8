from dataclasses import dataclass

from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from cnn_service.families import PIXELWISE
from readerstudy.apps.accounts.access import coordinators_only, signed_in_user, staff_only
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.pages import refusal_shown
from readerstudy.apps.predictions import cards
from readerstudy.apps.predictions.forms import (
    NETWORKS,
    RADIOMICS,
    BundleForm,
    ExistingModelForm,
    ScoreTableForm,
    TrainingForm,
)
from readerstudy.apps.predictions.models import TrainedModel
from readerstudy.apps.predictions.notes import model_notes
from readerstudy.apps.studies import scoring
from readerstudy.apps.studies.access import team_study
from readerstudy.apps.studies.models import ModelReader, Study

_RADIOMICS = "radiomics"


@dataclass(frozen=True)
class _Entry:
    reader: ModelReader
    shown: cards.Shown
    notes: list[str]
    held_out: int
    """Findings scored by the fold that left their patient out."""
    others: int


def model_reader(request: HttpRequest, slug: str, pk: int) -> ModelReader:
    return get_object_or_404(team_study(request, slug).model_readers, pk=pk)


@staff_only
def model(request: HttpRequest, slug: str) -> HttpResponse:
    return _page(request, team_study(request, slug))


@coordinators_only
@require_POST
def train(request: HttpRequest, slug: str) -> HttpResponse:
    is_radiomics = f"{_RADIOMICS}-kind" in request.POST
    study, form = (
        team_study(request, slug),
        TrainingForm(request.POST, prefix=_RADIOMICS if is_radiomics else None),
    )
    if form.is_valid():
        given = form.cleaned_data
        family, preset = given["kind"]
        with refusal_shown(request, form):
            scoring.train_model(
                study, given["cohorts"], preset, signed_in_user(request), family, given["sequences"]
            )
            return redirect("studies:model", slug)
    return _page(request, study, **{"radiomics_form" if is_radiomics else "form": form})


@coordinators_only
@require_POST
def add_existing(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    form = ExistingModelForm(request.POST, prefix="existing", models=TrainedModel.objects.exclude(bundle=""))
    if form.is_valid():
        chosen = form.cleaned_data["model"]
        with refusal_shown(request, form):
            scoring.add_model(
                study, chosen, form.cleaned_data["name"] or chosen.name, signed_in_user(request)
            )
            return redirect("studies:model", slug)
    return _page(request, study, existing_form=form)


@coordinators_only
@require_POST
def add_bundle(request: HttpRequest, slug: str) -> HttpResponse:
    study, form = team_study(request, slug), BundleForm(request.POST, request.FILES, prefix="bundle")
    if form.is_valid():
        with refusal_shown(request, form):
            scoring.add_bundle(study, form.path(), form.cleaned_data["name"], signed_in_user(request))
            return redirect("studies:model", slug)
    return _page(request, study, bundle_form=form)


@coordinators_only
@require_POST
def add_table(request: HttpRequest, slug: str) -> HttpResponse:
    study, form = team_study(request, slug), ScoreTableForm(request.POST, request.FILES, prefix="table")
    if form.is_valid():
        name, grade_group = form.cleaned_data["name"], form.cleaned_data["significant_grade_group"]
        with refusal_shown(request, form):
            scoring.add_score_table(study, form.path(), name, grade_group, signed_in_user(request))
            return redirect("studies:model", slug)
    return _page(request, study, table_form=form)


@coordinators_only
@require_POST
def retry(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    with refusal_shown(request):
        scoring.start_reader(model_reader(request, slug, pk), signed_in_user(request))
    return redirect("studies:model", slug)


@coordinators_only
@require_POST
def cancel(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    if job := model_reader(request, slug, pk).job:
        jobs.cancel(job)
    return redirect("studies:model", slug)


@coordinators_only
@require_POST
def remove(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    with refusal_shown(request):
        scoring.remove_model(model_reader(request, slug, pk), signed_in_user(request))
    return redirect("studies:model", slug)


def _page(request: HttpRequest, study: Study, **posted: Form) -> HttpResponse:
    scored = {one.name: list(one.scores.values()) for one in scoring.model_scores(study)}
    entries = []
    for reader in study.model_readers.select_related("model", "job"):
        scores = scored.get(reader.name, [])
        notes = list(model_notes(reader.model, scores, study.significant_grade_group))
        held_out = sum(score.fold is not None for score in scores)
        entries.append(_Entry(reader, cards.shown(reader.model), notes, held_out, len(scores) - held_out))
    unused = TrainedModel.objects.exclude(bundle="").exclude(pk__in=study.model_readers.values("model"))
    finds, initial = study.task == Study.Task.DETECT, {"cohorts": study.cohorts.all()}
    unused = unused.filter(family=PIXELWISE) if finds else unused
    context = {
        "study": study,
        "entries": entries,
        "is_busy": any(entry.reader.is_busy for entry in entries),
        "form": TrainingForm(initial=initial, families=NETWORKS),
        "radiomics_form": TrainingForm(
            initial=initial, prefix=_RADIOMICS, families=[PIXELWISE] if finds else RADIOMICS
        ),
        "finds": finds,
        "existing_form": ExistingModelForm(prefix="existing", models=unused) if unused.exists() else None,
        "bundle_form": BundleForm(prefix="bundle"),
        "table_form": ScoreTableForm(prefix="table"),
    }
    return render(request, "studies/model.html", context | posted)
