from django.urls import path

from readerstudy.apps.reading import views

app_name = "reading"
urlpatterns = [path("<str:slug>/form/", views.reading_form, name="form")]
