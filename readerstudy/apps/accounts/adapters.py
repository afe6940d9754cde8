"""allauth as we use it: accounts come by invitation alone, and a provider only vouches for a linked one."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

_MESSAGES = {
    "mfa/messages/totp_activated.txt": "Signing in now takes a code from your app too.",
    "mfa/messages/totp_deactivated.txt": "Signing in no longer takes a code.",
    "socialaccount/messages/account_connected.txt": "The accounts are linked.",
    "socialaccount/messages/account_connected_other.txt": "That account is linked to someone else's.",
    "socialaccount/messages/account_disconnected.txt": "The accounts are no longer linked.",
}


def _back_to_sign_in(request: HttpRequest, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect("account_login")


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "That username and password do not match.",
        "too_many_login_attempts": (
            f"Too many attempts have failed. Wait {settings.LOCK_OUT_MINUTES} minutes, and try again."
        ),
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def forget_wrong_passwords(self, request: HttpRequest, user: Any) -> None:
        """Despite its name, allauth's method takes a username too. Wrong codes are counted apart."""
        self._delete_login_attempts_cached_email(request, username=user.username)

    def respond_user_inactive(self, request: HttpRequest, user: Any) -> HttpResponse:
        return _back_to_sign_in(request, "This account is switched off. Ask an admin.")

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *_: Any, **__: Any
    ) -> None:
        if message_template in _MESSAGES:
            messages.add_message(request, level, _MESSAGES[message_template])


class InstitutionAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        if not sociallogin.is_existing and sociallogin.state.get("process") != "connect":
            message = "That account is not linked to one here. Sign in with your password, and link it."
            raise ImmediateHttpResponse(_back_to_sign_in(request, message))

    def on_authentication_error(self, request: HttpRequest, *_: Any, **__: Any) -> None:
        raise ImmediateHttpResponse(
            _back_to_sign_in(request, f"Signing in with {settings.OIDC_NAME} did not succeed.")
        )
