"""Making and changing accounts."""

from dataclasses import dataclass

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.errors import InputError


@dataclass(frozen=True)
class Methods:
    """What an account has besides its password."""

    has_codes: bool
    institution_account_id: int | None


def methods_of(user: User) -> Methods:
    linked = SocialAccount.objects.filter(user=user).values_list("pk", flat=True).first()
    return Methods(Authenticator.objects.filter(user=user).exists(), linked)


@transaction.atomic
def remove_methods(user: User, actor: User | None) -> None:
    """For someone who has lost their phone or left their institution."""
    Authenticator.objects.filter(user=user).delete()
    SocialAccount.objects.filter(user=user).delete()
    trail.record("account.methods_removed", user, actor)


@transaction.atomic
def create_account(user: User, actor: User | None, password: str | None = None) -> User:
    """With no password, nobody can sign in to it until a link is used."""
    user.set_password(password)
    user.save()
    trail.record("account.created", user, actor, roles=user.roles)
    return user


@transaction.atomic
def update_account(user: User, actor: User) -> None:
    if user.is_reader != User.objects.get(pk=user.pk).is_reader:
        raise InputError("Staff see truth and readers must not, so staff keep at least one role.")
    if user == actor and not (user.is_admin and user.is_active):
        raise InputError("You cannot take away your own access. Ask another admin.")
    user.save()
    trail.record(
        "account.changed",
        user,
        actor,
        roles=user.roles,
        is_active=user.is_active,
        staff_account=user.staff_account_id,
    )
