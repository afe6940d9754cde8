from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import include, path

from readerstudy.apps.accounts.access import signed_in_user


def home(request: HttpRequest) -> HttpResponse:
    return redirect("workstation:worklists" if signed_in_user(request).is_reader else "studies:list")


urlpatterns = [
    path("", home, name="home"),
    path("", include("readerstudy.apps.accounts.urls")),
    path("cohorts/", include("readerstudy.apps.intake.urls")),
    path("studies/", include("readerstudy.apps.studies.urls")),
    path("studies/", include("readerstudy.apps.reading.urls")),
    path("studies/<str:slug>/protocol/", include("readerstudy.apps.protocol.urls")),
    path("studies/", include("readerstudy.apps.conduct.urls")),
    path("", include("readerstudy.apps.analysis.urls")),
    path("patients/", include("readerstudy.apps.erasure.urls")),
    path("models/", include("readerstudy.apps.predictions.urls")),
    path("read/", include("readerstudy.apps.workstation.urls")),
]
