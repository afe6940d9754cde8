from django.urls import path

from readerstudy.apps.conduct import views
from readerstudy.apps.conduct.tasks import LOCK, REMIND
from readerstudy.apps.studies.views.overview import cancel_job

app_name = "conduct"
urlpatterns = [
    path("<str:slug>/progress/", views.progress, name="progress"),
    path("<str:slug>/progress/remind/", views.remind, name="remind"),
    path(
        "<str:slug>/progress/cancel/",
        cancel_job,
        {"kind": REMIND, "page": "conduct:progress"},
        name="cancel_reminders",
    ),
    path("<str:slug>/audit/", views.audit, name="audit"),
    path("<str:slug>/lock/", views.lock, name="lock"),
    path("<str:slug>/lock/sign/", views.sign, name="sign"),
    path("<str:slug>/lock/cancel/", cancel_job, {"kind": LOCK, "page": "conduct:lock"}, name="cancel_lock"),
    path("<str:slug>/report/", views.report, name="report"),
]
