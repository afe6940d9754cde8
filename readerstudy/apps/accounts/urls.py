from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from readerstudy.apps.accounts import views

app_name = "accounts"
urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("join/<str:token>/", views.join, name="join"),
    path("password/", views.password, name="password"),
    path("people/", views.people, name="people"),
    path("people/<int:pk>/", views.person, name="person"),
    path("people/<int:pk>/link/", views.new_link, name="new_link"),
]
