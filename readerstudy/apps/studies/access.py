"""Finding a study for a member of its team. To anyone else it does not exist."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from readerstudy.apps.accounts.access import signed_in_user
from readerstudy.apps.cases.services import slug_of
from readerstudy.apps.studies.models import Study
from readerstudy.apps.truth.exposure import record_exposure
from readerstudy.errors import InputError


def team_study(request: HttpRequest, slug: str) -> Study:
    return get_object_or_404(Study.objects.visible_to(signed_in_user(request)), slug=slug)


def study_with_amendments(request: HttpRequest, slug: str) -> Study:
    """For a page that prints amendments, whose reasons may tell a case's truth."""
    study = team_study(request, slug)
    record_exposure(
        request, study.cases.filter(is_truth_reversed__isnull=False).values_list("exam__patient", flat=True)
    )
    return study


def study_named(name: str) -> Study:
    """For commands, whose user holds the whole home."""
    if study := Study.objects.filter(slug=slug_of(name)).first():
        return study
    known = ", ".join(Study.objects.values_list("slug", flat=True)) or "none"
    raise InputError(f"There is no study called {name}. The studies are: {known}.")
