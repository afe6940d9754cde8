"""The pages that a reader sees."""

from collections import Counter
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from readerstudy import pirads
from readerstudy.apps.accounts.access import readers_only
from readerstudy.apps.pages import refusal_shown
from readerstudy.apps.reading import answers
from readerstudy.apps.reading.models import ReadingForm, Revision
from readerstudy.apps.reading.services import MAX_REASON_LENGTH
from readerstudy.apps.studies.availability import correctable, unread_waits
from readerstudy.apps.studies.models import Assignment
from readerstudy.apps.workstation.access import admitted, own_assignment, own_places
from readerstudy.apps.workstation.payloads import sitting_payload


@readers_only
@require_safe
def worklists(request: HttpRequest) -> HttpResponse:
    places = own_places(request).annotate(total=Count("assignments"), read=Count("assignments__submitted_at"))
    ordered = places.order_by("-study__status", "-study__created_at")
    return render(request, "workstation/worklists.html", {"places": ordered})


@readers_only
@require_safe
def worklist(request: HttpRequest, slug: str) -> HttpResponse:
    place = get_object_or_404(own_places(request), study__slug=slug)
    study = place.study
    is_open = study.is_open and not place.withdrawn_at
    waits = unread_waits(study, place) if is_open else {}
    assignments = place.assignments.annotate(
        has_draft=Exists(Revision.objects.filter(assignment=OuterRef("pk")))
    )
    # Cases that wait are only counted. A date beside each would tell which earlier case it is.
    waiting = [wait for wait in waits.values() if wait]
    context = {
        "study": study,
        "place": place,
        "is_open": is_open,
        "total": len(assignments),
        "read": sum(bool(one.submitted_at) for one in assignments),
        "listed": [one for one in assignments if not waits.get(one.pk)],
        "next": next((one for one in assignments if one.pk in waits and not waits[one.pk]), None),
        "correctable": correctable(place) if is_open else set(),
        "waiting": Counter(wait.cause.value for wait in waiting).most_common(),
        "washout_ends_at": min((wait.until for wait in waiting if wait.until), default=None),
    }
    return render(request, "workstation/worklist.html", context)


@readers_only
@require_safe
def read(request: HttpRequest, assignment_id: UUID, is_correction: bool) -> HttpResponse:
    asked_for = own_assignment(request, assignment_id, "reader__study")
    study = asked_for.reader.study
    if asked_for.submitted_at and not is_correction:
        messages.info(request, f"You have already submitted case {asked_for.position}.")
    else:
        with refusal_shown(request):
            return _reading_page(request, admitted(request, assignment_id, is_correction))
    return redirect("workstation:worklist", study.slug)


def _reading_page(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    study = assignment.reader.study
    form = ReadingForm.of(study)
    context = {
        "study": study,
        "form": form,
        "sitting": sitting_payload(assignment, form),
        "scores": pirads.SCORES,
        "sequences": answers.SEQUENCES,
        "qualities": answers.QUALITIES,
        "no_lesion_categories": answers.NO_LESION_CATEGORIES,
        "max_text_length": answers.MAX_TEXT_LENGTH,
        "is_correction": bool(assignment.submitted_at),
        "max_reason_length": MAX_REASON_LENGTH,
        "max_size_mm": answers.MAX_SIZE_MM,
    }
    return render(request, "workstation/read.html", context)
