import json

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user, staff_only
from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis import blinding
from readerstudy.apps.analysis.services import current_analysis, start_analysis
from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.conduct import locking, reminders
from readerstudy.apps.conduct.deviations import deviations
from readerstudy.apps.conduct.models import Lock
from readerstudy.apps.conduct.progress import progress_board, readers_a_page
from readerstudy.apps.conduct.report import REPORTED
from readerstudy.apps.conduct.tasks import LOCK, REMIND, report_file
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.jobs.downloads import followed
from readerstudy.apps.pages import public_address, refusal_shown
from readerstudy.apps.reading.results import reading_count
from readerstudy.apps.studies.access import study_with_amendments, team_study
from readerstudy.apps.studies.models import Assignment
from readerstudy.apps.truth.models import Exposure

ENTRIES_A_PAGE = 100
MISSING_LISTED = 10_000


@staff_only
def progress(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    readers = study.readers.select_related("user")
    page = Paginator(readers, readers_a_page(study)).get_page(request.GET.get("page"))
    board, reminding = progress_board(study, page), jobs.latest(REMIND, study.pk)
    context = {
        "study": study,
        "page": page,
        "board": board,
        "reminding": reminding,
        "reminded": reminding and len(reminders.reminded(study)),
        "has_mail": bool(settings.EMAIL_HOST),
        "to_remind": len(reminders.to_remind(board)),
    }
    return render(request, "conduct/progress.html", context)


@coordinators_only
@require_POST
def remind(request: HttpRequest, slug: str) -> HttpResponse:
    study = team_study(request, slug)
    if settings.EMAIL_HOST:
        reminders.request_reminders(study, public_address(request, "/"), signed_in_user(request))
    return redirect("conduct:progress", slug)


@staff_only
def audit(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_with_amendments(request, slug)
    entries = Entry.objects.filter(study_id=study.pk).order_by("-number")
    page = Paginator(entries, ENTRIES_A_PAGE).get_page(request.GET.get("page"))
    people = User.objects.in_bulk({entry.actor_id for entry in page})
    ids = [entry.subject.partition(":")[2] for entry in page if entry.action.startswith("reading.")]
    readings = Assignment.objects.filter(pk__in=ids).select_related("reader", "case", "arm")
    subjects = {
        trail.subject_name(one): f"{one.reader.label}, {one.case.label}, {one.arm.name}" for one in readings
    }
    subjects |= {trail.subject_name(reader): reader.label for reader in study.readers.all()}
    exposures = Exposure.objects.filter(patient__in=study.exams().values("patient"))
    context = {
        "study": study,
        "page": page,
        "rows": [(one, people.get(one.actor_id), subjects.get(one.subject, ""), _shown(one)) for one in page],
        "head": trail.current_head(),
        "exposures": exposures.values("user", "user__name")
        .annotate(patients=Count("pk"), first_at=Min("at"))
        .order_by("first_at"),
    }
    return render(request, "conduct/audit.html", context)


@staff_only
def lock(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_with_amendments(request, slug)
    unread = locking.unread_assignments(study).count()
    is_early = study.is_open and unread > MISSING_LISTED
    context = {
        "study": study,
        "lock": Lock.objects.filter(study=study).first(),
        "locking": jobs.latest(LOCK, study.pk),
        "statement": locking.STATEMENT,
        "unlisted": is_early and f"{unread:,}",
        "missing": [] if is_early else locking.missing_readings(study),
        "deviations": deviations(study),
        "is_blinded": blinding.is_blinded(study, signed_in_user(request)),
        "analysis": current_analysis(study),
        "latest": study.analyses.defer("snapshot", "stored_result").select_related("job").first(),
    }
    return render(request, "conduct/lock.html", context)


@coordinators_only
@require_POST
def sign(request: HttpRequest, slug: str) -> HttpResponse:
    with refusal_shown(request):
        locking.request_lock(
            team_study(request, slug), signed_in_user(request), request.POST.get("password", "")
        )
    return redirect("conduct:lock", slug)


@staff_only
def report(request: HttpRequest, slug: str) -> HttpResponse:
    """A POST first runs the analysis that the report needs."""
    study, user = team_study(request, slug), signed_in_user(request)
    blinding.reveal(request, study)
    if answer := followed(request, study=study, notice=study.simulation_notice):
        return answer
    back = reverse("conduct:lock", args=[slug])
    if request.method == "POST":
        start_analysis(study, None, user)
    elif analysis := current_analysis(study):
        trail.record(REPORTED, study, user, analysis=analysis.pk)
        ids = {"study_id": study.pk, "analysis_id": analysis.pk}
        return report_file.respond(request, f"{slug}-report.html", reading_count(study), back, **ids)
    return redirect(back)


def _shown(entry: Entry) -> list[tuple[str, str]]:
    details = json.loads(entry.details)
    return [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in details.items()
    ]
