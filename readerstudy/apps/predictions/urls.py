from django.urls import path

from readerstudy.apps.predictions.views import models

app_name = "predictions"
urlpatterns = [path("", models.models, name="list")]
