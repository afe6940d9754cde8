from django.urls import path

from readerstudy.apps.protocol import views

app_name = "protocol"
urlpatterns = [
    path("", views.step, {"name": "design"}, name="design"),
    *(
        path(f"{name}/", views.step, {"name": name}, name=name)
        for name in ("aid", "training", "analysis", "power")
    ),
    path("aid/maps/", views.upload_maps, name="upload_maps"),
    path("aid/prepare/", views.prepare_again, name="prepare_again"),
    path("aid/cancel/", views.cancel, name="cancel"),
]
