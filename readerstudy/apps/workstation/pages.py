"""The pages that a reader sees."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from readerstudy import pirads
from readerstudy.apps.accounts.access import readers_only
from readerstudy.apps.reading import answers
from readerstudy.apps.reading.models import ReadingForm, Revision
from readerstudy.apps.workstation.access import own_assignment, own_places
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
    assignments = place.assignments.annotate(
        has_draft=Exists(Revision.objects.filter(assignment=OuterRef("pk")))
    )
    unread = [assignment for assignment in assignments if not assignment.submitted_at]
    context = {
        "study": place.study,
        "assignments": assignments,
        "unread": unread,
        "read": len(assignments) - len(unread),
    }
    return render(request, "workstation/worklist.html", context)


@readers_only
@require_safe
def read(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    assignment = own_assignment(request, assignment_id, "reader__study", "case__exam", "case__finding")
    study = assignment.reader.study
    if assignment.submitted_at:
        messages.info(request, f"You have already submitted case {assignment.position}.")
        return redirect("workstation:worklist", study.slug)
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
        "max_size_mm": answers.MAX_SIZE_MM,
    }
    return render(request, "workstation/read.html", context)
