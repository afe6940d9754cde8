from django.urls import path

from readerstudy.apps.intake.views import cohorts, regions, review, uploads

app_name = "intake"
urlpatterns = [
    path("", cohorts.cohorts, name="cohorts"),
    path("<str:slug>/", cohorts.cohort, name="cohort"),
    path("<str:slug>/link-table/", cohorts.link_table, name="link_table"),
    path("<str:slug>/biopsies/", regions.tables, name="region_tables"),
    path("<str:slug>/uploads/", uploads.send, name="begin"),
    path("<str:slug>/uploads/<int:pk>/", uploads.upload, name="upload"),
    path("<str:slug>/uploads/<int:pk>/files/", uploads.send, name="send"),
    path("<str:slug>/uploads/<int:pk>/table/", uploads.settle_table, name="settle_table"),
    path("<str:slug>/uploads/<int:pk>/cancel/", uploads.cancel, name="cancel"),
    path("<str:slug>/exams/<int:pk>/", review.exam, name="exam"),
    path("<str:slug>/exams/<int:pk>/exclusion/", review.exclude, name="exclude"),
    path("<str:slug>/exams/<int:pk>/truth/remove/", review.remove_truth, name="remove_truth"),
    path(
        "<str:slug>/exams/<int:pk>/findings/<int:number>/remove/",
        review.remove_finding,
        name="remove_finding",
    ),
    path("<str:slug>/exams/<int:pk>/series/<int:series_id>/", review.correct_series, name="correct_series"),
    path("<str:slug>/exams/<int:pk>/series/<int:series_id>.png", review.picture, name="picture"),
]
