from django.urls import path

from readerstudy.apps.predictions.views import models, sites

app_name = "predictions"
urlpatterns = [
    path("", models.models, name="list"),
    path("new/", models.new, name="new"),
    path("upload/", models.upload, name="upload"),
    path("<int:pk>/", models.model, name="model"),
    path("<int:pk>/bundle.zip", models.download_bundle, name="bundle"),
    path("<int:pk>/curves.svg", models.curves, name="curves"),
    path("<int:pk>/tests/<int:trial_pk>/curves.svg", models.curves, name="test_curves"),
    path("<int:pk>/cancel/", models.cancel, name="cancel"),
    path("<int:pk>/resume/", models.resume, name="resume"),
    path("<int:pk>/test/", models.test, name="test"),
    path("<int:pk>/delete/", models.delete, name="delete"),
    path("sites/", sites.comparisons, name="comparisons"),
    path("sites/<int:pk>/", sites.comparison, name="comparison"),
    path("sites/<int:pk>/figures.csv", sites.figures, name="comparison_figures"),
    path("sites/<int:pk>/cancel/", sites.cancel, name="cancel_comparison"),
    path("sites/<int:pk>/resume/", sites.resume, name="resume_comparison"),
    path("sites/<int:pk>/delete/", sites.delete, name="delete_comparison"),
]
