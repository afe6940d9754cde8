from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from readerstudy.apps.accounts.access import coordinators_only


@coordinators_only
def models(request: HttpRequest) -> HttpResponse:
    return render(request, "predictions/list.html")
