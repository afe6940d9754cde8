"""Finding a reader's own work. To anyone else it does not exist."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from readerstudy.apps.accounts.access import signed_in_user
from readerstudy.apps.reading.services import AlreadySubmitted
from readerstudy.apps.studies.availability import admit, require_available, require_correctable
from readerstudy.apps.studies.models import Assignment, Study, StudyReader

WHOLE_CASE = ("reader__study__protocol", "arm", "case__exam", "case__finding")


def own_places(request: HttpRequest) -> QuerySet[StudyReader]:
    """The reader's place in each study that has opened."""
    places = StudyReader.objects.filter(user=signed_in_user(request)).select_related("study")
    return places.exclude(study__status=Study.Status.DRAFT)


def own_assignment(request: HttpRequest, assignment_id: UUID, *related: str) -> Assignment:
    assignments = Assignment.objects.filter(
        reader__user=signed_in_user(request),
        reader__withdrawn_at=None,
        reader__study__status=Study.Status.OPEN,
    )
    return get_object_or_404(
        assignments.select_related(*related) if related else assignments, pk=assignment_id
    )


def admitted(request: HttpRequest, assignment_id: UUID, is_correction: bool) -> Assignment:
    """The one way to a case's images and its aid. A training case's stay, to be seen beside its feedback."""
    assignment = own_assignment(request, assignment_id, *WHOLE_CASE)
    if assignment.submitted_at and not is_correction and not assignment.case.is_training:
        raise AlreadySubmitted
    admit(assignment, require_correctable if is_correction else require_available)
    return assignment
