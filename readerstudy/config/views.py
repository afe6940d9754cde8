"""The views that belong to no app."""

import sys

from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from readerstudy.apps.accounts.access import signed_in_user
from readerstudy.apps.files import storage_fault

INSUFFICIENT_STORAGE = 507


def home(request: HttpRequest) -> HttpResponse:
    return redirect("workstation:worklists" if signed_in_user(request).is_reader else "studies:list")


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", content_type="text/plain")


def server_error(request: HttpRequest) -> HttpResponse:
    """Without the request's context, which may need the database that has just failed."""
    fault = storage_fault(sys.exception())
    if fault and not request.accepts("text/html"):
        return JsonResponse({"error": fault}, status=INSUFFICIENT_STORAGE)
    return HttpResponse(
        render_to_string("500.html", {"fault": fault}), status=INSUFFICIENT_STORAGE if fault else 500
    )
