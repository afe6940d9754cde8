from django.urls import include, path

from readerstudy.apps.workstation import api, pages

app_name = "workstation"
# The page finds these by adding to a case's address.
_OF_A_CASE = [
    path("", pages.read, name="read"),
    path("case/", api.case, name="case"),
    path("volumes/<int:number>/", api.volume, name="volume"),
    path("draft/", api.draft, name="draft"),
    path("submit/", api.submit, name="submit"),
    path("time/", api.time, name="time"),
]
urlpatterns = [
    path("", pages.worklists, name="worklists"),
    path("studies/<str:slug>/", pages.worklist, name="worklist"),
    path("cases/<uuid:assignment_id>/", include(_OF_A_CASE), {"is_correction": False}),
    path("corrections/<uuid:assignment_id>/", include((_OF_A_CASE, "correction")), {"is_correction": True}),
]
