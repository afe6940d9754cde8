"""What the reading page asks of the server."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST, require_safe

from readerstudy.apps.accounts.access import readers_only
from readerstudy.apps.reading import services
from readerstudy.apps.reading.answers import parse_answer
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.studies.models import Assignment
from readerstudy.apps.workstation import payloads
from readerstudy.apps.workstation.access import WHOLE_CASE, admitted, own_assignment
from readerstudy.errors import InputError

MAX_COUNT = 2**31 - 1


def _explaining_refusals(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def explained(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except services.ChangedElsewhere as change:
            return JsonResponse({"latest": payloads.revision_payload(change.latest)}, status=409)
        except services.AlreadySubmitted as error:
            return JsonResponse({"message": str(error)}, status=410)
        except InputError as error:
            return JsonResponse({"message": str(error)}, status=400)

    return explained


@readers_only
@require_safe
@_explaining_refusals
def case(request: HttpRequest, assignment_id: UUID, is_correction: bool) -> HttpResponse:
    assignment = admitted(request, assignment_id, is_correction)
    if assignment.submitted_at and not is_correction:
        raise services.AlreadySubmitted
    return JsonResponse(payloads.case_payload(assignment, ReadingForm.of(assignment.reader.study)))


@readers_only
@require_safe
@_explaining_refusals
def volume(request: HttpRequest, assignment_id: UUID, number: int, is_correction: bool) -> HttpResponse:
    assignment = admitted(request, assignment_id, is_correction)
    shown = ReadingForm.of(assignment.reader.study).shown_series(assignment)
    if number >= len(shown):
        raise Http404
    voxels = payloads.voxels_payload(shown[number], payloads.opening_position_lps_mm(assignment.case))
    return HttpResponse(voxels, content_type="application/octet-stream")


@readers_only
@require_POST
@_explaining_refusals
def draft(request: HttpRequest, assignment_id: UUID, is_correction: bool) -> HttpResponse:
    services.save_draft(
        _answerable(request, assignment_id, is_correction), _edit(_body(request)), is_correction
    )
    return JsonResponse({})


@readers_only
@require_POST
@_explaining_refusals
def submit(request: HttpRequest, assignment_id: UUID, is_correction: bool) -> HttpResponse:
    assignment, body = own_assignment(request, assignment_id, *WHOLE_CASE, "reader__user"), _body(request)
    if is_correction:
        services.submit_correction(assignment, _edit(body), str(body.get("reason", "")))
        return JsonResponse({"released": [], "feedback": None})
    services.submit_edit(assignment, _edit(body), _count(body, "active_ms"))
    return JsonResponse(payloads.outcome_payload(assignment))


@readers_only
@require_POST
@_explaining_refusals
def time(request: HttpRequest, assignment_id: UUID, is_correction: bool) -> HttpResponse:
    assignment, body = _answerable(request, assignment_id, is_correction), _body(request)
    services.record_active_time(assignment, body["writer"], _count(body, "active_ms"))
    return JsonResponse({})


def _answerable(request: HttpRequest, assignment_id: UUID, is_correction: bool) -> Assignment:
    """A case that was sent keeps its drafts even if it has to wait again, so that no work is lost."""
    assignment = own_assignment(request, assignment_id)
    return assignment if assignment.seen_at else admitted(request, assignment_id, is_correction)


def _body(request: HttpRequest) -> dict[str, Any]:
    try:
        body = json.loads(request.body)
    except ValueError as error:
        raise InputError("The request is not JSON. Reload the page.") from error
    writer = body.get("writer") if isinstance(body, dict) else None
    if not (isinstance(writer, str) and writer.isalnum() and len(writer) <= 32):
        raise InputError("The request does not say which tab sent it. Reload the page.")
    return body


def _count(body: dict[str, Any], name: str) -> int:
    count = body.get(name)
    if type(count) is not int or not 0 <= count <= MAX_COUNT:
        raise InputError(f"The request's {name} is not a whole number in range. Reload the page.")
    return count


def _edit(body: dict[str, Any]) -> services.Edit:
    answer = parse_answer(body.get("answer"))
    return services.Edit(answer, body["writer"], _count(body, "number"), _count(body, "base"))
