"""Finding a reader's own work. To anyone else it does not exist."""

from collections.abc import Callable
from functools import cache
from uuid import UUID

from django.db.models import BigIntegerField, QuerySet, UUIDField
from django.http import Http404, HttpRequest

from readerstudy.apps.accounts.access import signed_in_user
from readerstudy.apps.prepared import prepared
from readerstudy.apps.reading.services import AlreadySubmitted
from readerstudy.apps.studies.availability import admit, require_available, require_correctable
from readerstudy.apps.studies.models import Assignment, Study, StudyReader

WHOLE_CASE = ("reader__study__protocol", "arm", "case__exam", "case__finding")


def own_places(request: HttpRequest) -> QuerySet[StudyReader]:
    """The reader's place in each study that has opened."""
    places = StudyReader.objects.filter(user=signed_in_user(request)).select_related("study")
    return places.exclude(study__status=Study.Status.DRAFT)


def own_assignment(request: HttpRequest, assignment_id: UUID, *related: str) -> Assignment:
    if assignment := _finder(related)(assignment_id, signed_in_user(request).pk):
        return assignment
    raise Http404


@cache
def _finder(related: tuple[str, ...]) -> Callable[[UUID, int], Assignment | None]:
    readable = Assignment.objects.filter(reader__withdrawn_at=None, reader__study__status=Study.Status.OPEN)
    loaded = readable.select_related(*related) if related else readable
    return prepared(lambda pk, user: loaded.filter(pk=pk, reader__user=user), UUIDField(), BigIntegerField())


def admitted(request: HttpRequest, assignment_id: UUID, is_correction: bool) -> Assignment:
    """The one way to a case's images and its aid. A training case's stay, to be seen beside its feedback."""
    assignment = own_assignment(request, assignment_id, *WHOLE_CASE)
    if assignment.submitted_at and not is_correction and not assignment.case.is_training:
        raise AlreadySubmitted
    admit(assignment, require_correctable if is_correction else require_available)
    return assignment
