"""Those of allauth's views that we use, under the names by which it finds them."""

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.totp import views as totp
from allauth.socialaccount import views as linked
from django.conf import settings
from django.urls import path, reverse_lazy

from readerstudy.apps.accounts import views

_sign_in = account.LoginView.as_view(extra_context={"provider": views.provider_name})
urlpatterns = [
    path("sign-in/", _sign_in, name="account_login"),
    path("sign-in/code/", mfa.authenticate, name="mfa_authenticate"),
    path("account/", views.own_account, name="mfa_index"),
    path("account/confirm/", account.reauthenticate, name="account_reauthenticate"),
    path("account/confirm/code/", mfa.reauthenticate, name="mfa_reauthenticate"),
    path("account/codes/on/", totp.activate_totp, name="mfa_activate_totp"),
    path("account/codes/off/", totp.deactivate_totp, name="mfa_deactivate_totp"),
]
if settings.OIDC_ISSUER:
    from allauth.socialaccount.providers.openid_connect import views as provider

    _unlink = linked.ConnectionsView.as_view(success_url=reverse_lazy("mfa_index"))
    urlpatterns += [
        path("sign-in/<provider_id>/", provider.login, name="openid_connect_login"),
        path("sign-in/<provider_id>/callback/", provider.callback, name="openid_connect_callback"),
        path("account/institution/", _unlink, name="socialaccount_connections"),
    ]
