from django.urls import path

from readerstudy.apps.drawing import views

app_name = "drawing"
# The page finds the others by adding to its own address.
urlpatterns = [
    path("<int:pk>/", views.page, name="page"),
    path("<int:pk>/state/", views.state, name="state"),
    path("<int:pk>/volumes/<int:number>/", views.volume, name="volume"),
    path("<int:pk>/maps/<int:model_id>/", views.overlay, name="overlay"),
]
