"""The routes of a study's Models tab."""

from django.urls import path

from readerstudy.apps.studies.views import model, model_scores

urlpatterns = [
    path("", model.model, name="model"),
    path("train/", model.train, name="train"),
    path("add/", model.add_existing, name="add_model"),
    path("bundle/", model.add_bundle, name="add_bundle"),
    path("table/", model.add_table, name="add_score_table"),
    path("blank-scores.csv", model_scores.blank_table, name="blank_score_table"),
    path("<int:pk>/", model_scores.scores, name="model_scores"),
    path("<int:pk>/retry/", model.retry, name="retry_scoring"),
    path("<int:pk>/cancel/", model.cancel, name="cancel_scoring"),
    path("<int:pk>/remove/", model.remove, name="remove_model"),
    path("<int:pk>/<int:number>/", model_scores.saliency, name="saliency"),
    path("<int:pk>/<int:number>/saliency.png", model_scores.saliency_picture, name="saliency_picture"),
]
