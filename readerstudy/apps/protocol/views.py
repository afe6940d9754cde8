from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user, staff_only
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.pages import refusal_shown, submitted
from readerstudy.apps.protocol import aid_choice, forms, maps
from readerstudy.apps.studies.access import study_with_amendments, team_study
from readerstudy.apps.studies.description import described
from readerstudy.apps.studies.models import Aid, Study
from readerstudy.apps.studies.services import start_preparing_aids

_FORMS: dict[str, type[forms.StepForm]] = {
    "design": forms.DesignForm,
    "aid": forms.AidForm,
    "training": forms.TrainingForm,
    "analysis": forms.AnalysisForm,
    "power": forms.PowerForm,
}
_FOR_STATISTICIANS = ("analysis", "power")


@staff_only
def step(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    study, user = study_with_amendments(request, slug), signed_in_user(request)
    if name not in _steps(study):
        return redirect("protocol:design", slug)
    may_edit = user.is_coordinator or (user.is_statistician and name in _FOR_STATISTICIANS)
    if request.method == "POST" and not may_edit:
        raise PermissionDenied
    form = _FORMS[name](study, user, submitted(request))
    if form.is_valid():
        with refusal_shown(request, form):
            amendments = study.amendments.count()
            form.save()
            if study.is_draft:
                messages.success(request, f"The {name} is saved.")
                return redirect(_after(study, name), slug)
            is_amended = study.amendments.count() > amendments
            messages.success(request, "The amendment is recorded." if is_amended else "Nothing has changed.")
            return redirect(request.path)
    study.protocol.refresh_from_db()
    context = {
        "study": study,
        "protocol": study.protocol,
        "step": name,
        "steps": [(one, f"protocol:{one}") for one in _steps(study)],
        "form": form,
        "may_edit": may_edit,
        "items": described(study),
        "amendments": study.amendments.select_related("by"),
    }
    return render(request, f"protocol/{name}.html", context | (_of_aid(study) if name == "aid" else {}))


@coordinators_only
@require_POST
def upload_maps(request: HttpRequest, slug: str) -> HttpResponse:
    files: list[Any] = request.FILES.getlist("maps")
    with refusal_shown(request):
        maps.request_maps(team_study(request, slug), files, signed_in_user(request))
    return redirect("protocol:aid", slug)


@coordinators_only
@require_POST
def prepare_again(request: HttpRequest, slug: str) -> HttpResponse:
    start_preparing_aids(team_study(request, slug), signed_in_user(request))
    return redirect("protocol:aid", slug)


@coordinators_only
@require_POST
def cancel(request: HttpRequest, slug: str) -> HttpResponse:
    if job := team_study(request, slug).protocol.aid_job:
        jobs.cancel(job)
    return redirect("protocol:aid", slug)


def _steps(study: Study) -> list[str]:
    return [name for name in _FORMS if name != "aid" or study.is_aided]


def _after(study: Study, name: str) -> str:
    """The next step, unless this one has a result still to show."""
    if name == "power" or (name == "aid" and (study.protocol.is_aid_busy or _of_aid(study)["unmapped"])):
        return f"protocol:{name}"
    steps = _steps(study)
    return f"protocol:{steps[steps.index(name) + 1]}"


def _of_aid(study: Study) -> dict[str, Any]:
    takes_maps = study.is_draft and study.task == Study.Task.DETECT and not study.protocol.detector_id
    unmapped = study.cases.exclude(exam__in=study.detection_maps.values("exam"))
    return {
        "takes_maps": takes_maps,
        "unmapped": unmapped.count() if takes_maps else 0,
        "maps": study.detection_maps.count(),
        "prepared": Aid.objects.filter(case__study=study).count(),
        "was_shown": aid_choice.was_shown(study),
    }
