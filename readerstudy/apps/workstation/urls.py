from django.urls import path

from readerstudy.apps.workstation import api, pages

app_name = "workstation"
urlpatterns = [
    path("", pages.worklists, name="worklists"),
    path("studies/<str:slug>/", pages.worklist, name="worklist"),
    path("cases/<uuid:assignment_id>/", pages.read, name="read"),
    # The page finds these by adding to a case's address.
    path("cases/<uuid:assignment_id>/case/", api.case, name="case"),
    path("cases/<uuid:assignment_id>/volumes/<int:number>/", api.volume, name="volume"),
    path("cases/<uuid:assignment_id>/draft/", api.draft, name="draft"),
    path("cases/<uuid:assignment_id>/submit/", api.submit, name="submit"),
    path("cases/<uuid:assignment_id>/time/", api.time, name="time"),
]
