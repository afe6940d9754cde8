from django.urls import path

from readerstudy.apps.conduct import views

app_name = "conduct"
urlpatterns = [
    path("<str:slug>/progress/", views.progress, name="progress"),
    path("<str:slug>/progress/remind/", views.remind, name="remind"),
    path("<str:slug>/audit/", views.audit, name="audit"),
    path("<str:slug>/lock/", views.lock, name="lock"),
    path("<str:slug>/lock/sign/", views.sign, name="sign"),
    path("<str:slug>/lock/cancel/", views.cancel_lock, name="cancel_lock"),
    path("<str:slug>/report/", views.report, name="report"),
]
