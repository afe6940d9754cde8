from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.http import require_POST

from readerstudy.apps.accounts import links, services
from readerstudy.apps.accounts.access import admins_only, signed_in_user
from readerstudy.apps.accounts.adapters import AccountAdapter
from readerstudy.apps.accounts.forms import AccountForm, JoinForm, StaffInvitationForm
from readerstudy.apps.accounts.models import User
from readerstudy.apps.pages import public_address, refusal_shown, submitted


def provider_name() -> str:
    """Empty where no institution signs people in."""
    return settings.OIDC_NAME if settings.OIDC_ISSUER else ""


def show_new_link(request: HttpRequest, user: User) -> None:
    """Issues a link and puts it on the next page, the only time that it can be seen."""
    path = links.issue_path(user, signed_in_user(request))
    address = public_address(request, path)
    context = {"person": user, "address": address, "expires_at": timezone.now() + links.life(user)}
    messages.info(request, render_to_string("accounts/link.html", context))


@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    account = links.account_for(token)
    if account is None:
        return render(request, "accounts/link_expired.html", status=410)
    context = {"is_first_admin": account.pk is None, "is_reset": account.has_joined}
    form = JoinForm(submitted(request), instance=account)
    if form.is_valid():
        with refusal_shown(request, form):
            links.redeem(token, form.save(commit=False))
            AccountAdapter().forget_wrong_passwords(request, account)
            logout(request)
            # Through allauth, so that a link does not get round the second step.
            return perform_login(request, account)
    return render(request, "accounts/join.html", {"form": form, **context})


def password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(signed_in_user(request), submitted(request))
    form.fields["new_password1"].help_text = "At least 10 characters."
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("home")
    return render(request, "accounts/password.html", {"form": form})


def own_account(request: HttpRequest) -> HttpResponse:
    context = {"methods": services.methods_of(signed_in_user(request)), "provider": provider_name()}
    return render(request, "accounts/own.html", context)


@admins_only
def people(request: HttpRequest) -> HttpResponse:
    form = StaffInvitationForm(submitted(request))
    if form.is_valid():
        show_new_link(request, services.create_account(form.instance, signed_in_user(request)))
        return redirect("accounts:people")
    return render(request, "accounts/people.html", {"form": form, "people": User.objects.all()})


@admins_only
def person(request: HttpRequest, pk: int) -> HttpResponse:
    form = AccountForm(submitted(request), instance=get_object_or_404(User, pk=pk))
    if form.is_valid():
        with refusal_shown(request, form):
            services.update_account(form.instance, signed_in_user(request))
            messages.success(request, f"{form.instance.name}'s account is saved.")
            return redirect("accounts:people")
    return render(
        request, "accounts/person.html", {"form": form, "methods": services.methods_of(form.instance)}
    )


@admins_only
@require_POST
def remove_methods(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    services.remove_methods(user, signed_in_user(request))
    messages.success(request, f"{user.name} now signs in with a password alone.")
    return redirect("accounts:people")


@admins_only
@require_POST
def new_link(request: HttpRequest, pk: int) -> HttpResponse:
    show_new_link(request, get_object_or_404(User, pk=pk))
    return redirect("accounts:people")
