from django.urls import include, path

from readerstudy.config import views

handler500 = views.server_error
urlpatterns = [
    # First, since most requests are readers'.
    path("read/", include("readerstudy.apps.workstation.urls")),
    path("", views.home, name="home"),
    path("health/", views.health, name="health"),
    path("", include("readerstudy.apps.accounts.sign_in_urls")),
    path("", include("readerstudy.apps.accounts.urls")),
    path("cohorts/", include("readerstudy.apps.intake.urls")),
    path("studies/", include("readerstudy.apps.studies.urls")),
    path("studies/", include("readerstudy.apps.reading.urls")),
    path("studies/<str:slug>/protocol/", include("readerstudy.apps.protocol.urls")),
    path("studies/", include("readerstudy.apps.conduct.urls")),
    path("", include("readerstudy.apps.analysis.urls")),
    path("patients/", include("readerstudy.apps.erasure.urls")),
    path("models/", include("readerstudy.apps.predictions.urls")),
    path("drawing/", include("readerstudy.apps.drawing.urls")),
]
