from django.urls import path

from readerstudy.apps.analysis.views import downloads, planning, results

app_name = "analysis"
urlpatterns = [
    path("studies/<str:slug>/results/", results.study_results, name="results"),
    path("studies/<str:slug>/unblind/", results.unblind, name="unblind"),
    path("studies/<str:slug>/readings.csv", downloads.readings, name="readings"),
    path("ratings/", results.files, name="files"),
    path("ratings/<int:pk>/", results.file_results, name="file"),
    path("ratings/<int:pk>/delete/", results.delete_file, name="delete_file"),
    path("analyses/<int:pk>/cancel/", results.cancel, name="cancel"),
    path("analyses/<int:pk>/plan/", planning.plan, name="plan"),
    path("analyses/<int:pk>/figures/<slug:name>.svg", downloads.figure, name="figure"),
    path("analyses/<int:pk>/files/<str:name>", downloads.file, name="download"),
]
