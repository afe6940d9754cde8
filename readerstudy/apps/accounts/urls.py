from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from readerstudy.apps.accounts import views

app_name = "accounts"
urlpatterns = [
    # Also for someone who has given a password, but not yet their code.
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign_out"),
    path("join/<str:token>/", views.join, name="join"),
    path("password/", views.password, name="password"),
    path("people/", views.people, name="people"),
    path("people/<int:pk>/", views.person, name="person"),
    path("people/<int:pk>/link/", views.new_link, name="new_link"),
    path("people/<int:pk>/methods/", views.remove_methods, name="remove_methods"),
]
