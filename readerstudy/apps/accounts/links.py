"""One-time links: the first admin's, invitations and password resets. Only a digest of each is stored."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from readerstudy.apps.accounts.models import STAFF_ROLES, AccessLink, User
from readerstudy.apps.audit import trail
from readerstudy.errors import InputError

INVITATION_LIFE = timedelta(days=14)
RESET_LIFE = timedelta(days=1)


@transaction.atomic
def issue_path(user: User, actor: User | None) -> str:
    """The path of a new link, which replaces the account's last."""
    trail.record("account.link_issued", user, actor)
    return _issue(user)


@transaction.atomic
def first_admin_path() -> str | None:
    """None once there is an admin."""
    return None if _has_admin() else _issue(None)


def life(user: User | None) -> timedelta:
    return INVITATION_LIFE if user and not user.has_joined else RESET_LIFE


def account_for(token: str) -> User | None:
    """Whose password the link sets: for the first admin, an account that is not yet saved."""
    link = AccessLink.objects.filter(token_digest=_digest(token), expires_at__gt=timezone.now()).first()
    if link and link.user:
        return link.user if link.user.is_active else None
    return User(**dict.fromkeys(STAFF_ROLES, True)) if link and not _has_admin() else None


@transaction.atomic
def redeem(token: str, user: User) -> None:
    """Saves the account, with the password that the caller has set on it."""
    if not AccessLink.objects.filter(token_digest=_digest(token)).delete()[0]:
        raise InputError("This link has just been used.")
    user.save()
    trail.record("account.link_used", user, user)


def _issue(user: User | None) -> str:
    token = secrets.token_urlsafe(32)
    AccessLink.objects.filter(user=user).delete()
    AccessLink.objects.create(user=user, token_digest=_digest(token), expires_at=timezone.now() + life(user))
    return reverse("accounts:join", args=[token])


def _has_admin() -> bool:
    return User.objects.filter(is_admin=True, is_active=True).exists()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
