"""The routes of a study's CNN tab."""

from django.urls import path

from readerstudy.apps.studies.views import model

urlpatterns = [
    path("", model.model, name="model"),
    path("train/", model.train, name="train"),
    path("retry/", model.retry, name="retry_scoring"),
    path("cancel/", model.cancel, name="cancel_scoring"),
]
