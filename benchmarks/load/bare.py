"""The peer: Django with no middleware, and a view that inserts one row into the product's table of drafts."""

import json
from uuid import UUID

import django
from django.apps import apps
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from readerstudy.config import settings as product

settings.configure(
    **{name: getattr(product, name) for name in dir(product) if name.isupper()} | {"ROOT_URLCONF": __name__}
)
django.setup()
settings.MIDDLEWARE = []
application = WSGIHandler()


def insert(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    body = json.loads(request.body)
    number = body["number"]
    Revision.objects.create(
        assignment_id=assignment_id, number=number, follows=number - 1, writer="bare", answer=body["answer"]
    )
    return JsonResponse({})


Revision = apps.get_model("reading", "Revision")
urlpatterns = [path("read/cases/<uuid:assignment_id>/draft/", insert)]
