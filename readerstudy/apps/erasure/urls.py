from django.urls import path

from readerstudy.apps.erasure import views

app_name = "erasure"
urlpatterns = [path("<str:pseudonym>/erase/", views.erase, name="erase")]
