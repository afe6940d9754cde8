"""The results page, which a study and a ratings file share."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import signed_in_user, staff_only
from readerstudy.apps.analysis import blinding, services
from readerstudy.apps.analysis.forms import RatingsFileForm, SettingsForm
from readerstudy.apps.analysis.models import Analysis, RatingsFile
from readerstudy.apps.analysis.study_table import analysed_assignments, current_state
from readerstudy.apps.intake.quarantine import path_of
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.pages import refusal_shown, submitted
from readerstudy.apps.studies.access import team_study
from readerstudy.apps.studies.models import Study
from readerstudy.apps.studies.scoring import is_scoring

EARLIER_RUNS_SHOWN = 20


@staff_only
def study_results(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    has_ratings = analysed_assignments(study).filter(submitted_at__isnull=False).exists()
    if has_ratings and blinding.is_blinded(study, signed_in_user(request)):
        return render(request, "analysis/blinded.html", {"study": study})
    if has_ratings:
        blinding.reveal(request, study)
    context = {
        "study": study,
        "state": current_state(study),
        "is_scoring": is_scoring(study),
        "has_ratings": has_ratings,
    }
    return _results(request, study, "analysis/study.html", context)


@staff_only
@require_POST
def unblind(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    if blinding.is_blinded(study, signed_in_user(request)):
        with refusal_shown(request):
            blinding.unblind(study, request.POST.get("reason", ""), signed_in_user(request))
    return redirect("analysis:results", slug)


@staff_only
def file_results(request: HttpRequest, pk: int) -> HttpResponse:
    file = get_object_or_404(RatingsFile.visible_to(signed_in_user(request)), pk=pk)
    return _results(request, file, "analysis/file.html", {"file": file, "has_ratings": True})


@staff_only
def files(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    form = RatingsFileForm(submitted(request), request.FILES or None)
    if form.is_valid():
        ratings, lesions = form.cleaned_data["file"], form.cleaned_data["lesions"]
        with refusal_shown(request, form):
            file = services.add_ratings_file(
                ratings.name, path_of(ratings), lesions and path_of(lesions), user
            )
            return redirect("analysis:file", file.pk)
    listed = RatingsFile.visible_to(user).select_related("owner")
    return render(request, "analysis/files.html", {"form": form, "files": listed})


@staff_only
@require_POST
def delete_file(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(RatingsFile.visible_to(signed_in_user(request)), pk=pk).delete()
    return redirect("analysis:files")


@staff_only
@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    analysis = get_object_or_404(Analysis.visible_to(signed_in_user(request)), pk=pk)
    if analysis.job:
        jobs.cancel(analysis.job)
    return redirect(analysis)


def _results(
    request: HttpRequest, source: Study | RatingsFile, template: str, context: dict[str, Any]
) -> HttpResponse:
    runs = source.analyses.defer("snapshot", "stored_result").select_related("job")
    latest = runs.first()
    is_busy = bool(latest and latest.job and latest.job.is_active)
    finished = list(runs.filter(finished_at__isnull=False)[:EARLIER_RUNS_SHOWN])
    asked_for = [run for run in finished if str(run.pk) == request.GET.get("run")]
    shown = None if is_busy else next(iter(asked_for or finished), None)
    form = SettingsForm(submitted(request), shown, source.readers if isinstance(source, RatingsFile) else ())
    if request.method == "POST" and (is_busy or not context["has_ratings"]):
        return redirect(request.path)
    if "by_protocol" in request.POST and isinstance(source, Study):
        return redirect(services.start_analysis(source, None, signed_in_user(request)))
    if form.is_valid():
        with refusal_shown(request, form):
            algorithms = form.cleaned_data.get("algorithms", ())
            return redirect(
                services.start_analysis(source, form.settings(), signed_in_user(request), algorithms)
            )
    context |= {"latest": latest, "is_busy": is_busy, "analysis": shown, "runs": finished, "form": form}
    if shown:
        context |= {"result": shown.result, "figures": shown.figures.defer("svg")}
    return render(request, template, context)
