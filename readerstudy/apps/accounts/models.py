from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower

STAFF_ROLES = ("is_admin", "is_coordinator", "is_statistician")


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username__iexact=username)

    def readers(self) -> models.QuerySet["User"]:
        return self.filter(is_active=True, **dict.fromkeys(STAFF_ROLES, False))

    def staff(self) -> models.QuerySet["User"]:
        return self.filter(is_active=True).exclude(**dict.fromkeys(STAFF_ROLES, False))


class User(AbstractBaseUser):
    """Staff, with any of three roles, or a reader, with none. Staff see truth, so no account is both."""

    # Null until the invitation is accepted, so that waiting accounts do not collide.
    username = models.CharField(  # noqa: DJ001
        max_length=150, unique=True, null=True, validators=[UnicodeUsernameValidator()]
    )
    name = models.CharField(max_length=150)
    email = models.EmailField("email, for reminders (optional)", blank=True)
    # A radiologist who also coordinates has two accounts, and what one has seen counts for the other.
    staff_account = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.PROTECT, related_name="+"
    )
    is_active = models.BooleanField("may sign in", default=True)
    is_admin = models.BooleanField(
        "admin", default=False, help_text="Manages people, and sees every study and its results."
    )
    is_coordinator = models.BooleanField(
        "coordinator", default=False, help_text="Imports cohorts, sets up studies and invites readers."
    )
    is_statistician = models.BooleanField(
        "statistician", default=False, help_text="Analyses and exports the studies that they are added to."
    )

    objects = UserManager()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["name", "id"]
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="username_in_any_case",
                violation_error_message="That username is taken.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def roles(self) -> list[str]:
        return [role.removeprefix("is_") for role in STAFF_ROLES if getattr(self, role)] or ["reader"]

    @property
    def is_reader(self) -> bool:
        return self.roles == ["reader"]

    @property
    def has_joined(self) -> bool:
        return self.username is not None


class AccessLink(models.Model):
    """Lets its holder set one account's password, once. With no account, it makes the first admin."""

    token_digest = models.CharField(max_length=64, unique=True)
    user = models.OneToOneField(User, null=True, on_delete=models.CASCADE, related_name="access_link")
    expires_at = models.DateTimeField()
