from django.urls import include, path

from readerstudy.apps.studies.tasks import WORKLISTS
from readerstudy.apps.studies.views import cases, overview, readers

app_name = "studies"
urlpatterns = [
    path("", overview.studies, name="list"),
    path("new", overview.new, name="new"),
    path("<str:slug>/", overview.overview, name="overview"),
    path("<str:slug>/status/", overview.change_status, name="change_status"),
    path(
        "<str:slug>/worklists/cancel/",
        overview.cancel_job,
        {"kind": WORKLISTS, "page": "studies:overview"},
        name="cancel_worklists",
    ),
    path("<str:slug>/team/", overview.add_member, name="add_member"),
    path("<str:slug>/team/<int:pk>/remove/", overview.remove_member, name="remove_member"),
    path("<str:slug>/details/", overview.details, name="details"),
    path("<str:slug>/delete/", overview.delete, name="delete"),
    path("<str:slug>/cases/", cases.cases, name="cases"),
    path("<str:slug>/cases/pick/", cases.pick, name="pick"),
    path("<str:slug>/cases/sample/", cases.sample, name="sample"),
    path("<str:slug>/cases/truth/", cases.reverse_truth, name="reverse_truth"),
    path("<str:slug>/readers/", readers.readers, name="readers"),
    path("<str:slug>/readers/invite/", readers.invite, name="invite"),
    path("<str:slug>/readers/<int:number>/link/", readers.invite_again, name="invite_again"),
    path("<str:slug>/readers/<int:number>/remove/", readers.remove, name="remove_reader"),
    path("<str:slug>/readers/<int:number>/correct/", readers.correct, name="correct_reader"),
    path("<str:slug>/readers/<int:number>/withdraw/", readers.withdraw, name="withdraw_reader"),
    path("<str:slug>/cnn/", include("readerstudy.apps.studies.model_urls")),
]
