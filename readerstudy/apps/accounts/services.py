"""Making and changing accounts."""

from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.errors import InputError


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
