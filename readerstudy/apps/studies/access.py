"""Finding a study for a member of its team. To anyone else it does not exist."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from readerstudy.apps.accounts.access import signed_in_user
from readerstudy.apps.studies.models import Study


def team_study(request: HttpRequest, slug: str) -> Study:
    return get_object_or_404(Study.objects.visible_to(signed_in_user(request)), slug=slug)
