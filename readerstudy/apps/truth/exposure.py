"""Who has seen which patient's truth. Every page and download that shows any says so here."""

from collections.abc import Iterable

from django.http import HttpRequest

from readerstudy.apps.accounts.access import signed_in_user
from readerstudy.apps.accounts.models import User
from readerstudy.apps.truth.models import Exposure


def record_exposure(request: HttpRequest, patient_ids: Iterable[int]) -> None:
    expose(
        signed_in_user(request),
        patient_ids,
        request.resolver_match.view_name if request.resolver_match else "",
    )


def expose(user: User, patient_ids: Iterable[int], place: str) -> None:
    """place: the name of the view."""
    unseen = set(patient_ids).difference(Exposure.objects.filter(user=user).values_list("patient", flat=True))
    Exposure.objects.bulk_create(
        (Exposure(user=user, patient_id=pk, place=place) for pk in unseen), ignore_conflicts=True
    )
