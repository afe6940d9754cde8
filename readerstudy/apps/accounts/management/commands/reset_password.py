from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from readerstudy.apps.accounts.links import issue_path
from readerstudy.apps.accounts.models import User
from readerstudy.apps.accounts.services import remove_methods
from readerstudy.apps.command import HomeCommand
from readerstudy.errors import InputError


class Command(HomeCommand):
    help = "Prints a one-time link that sets an account's password, for when no admin can sign in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--port", type=int, default=8000, help="The port that `serve` listens on (8000).")
        parser.add_argument("--lost-phone", action="store_true", help="Switch two-step sign-in off too.")

    def handle(self, *args: Any, username: str, port: int, **options: Any) -> None:
        user = User.objects.filter(username__iexact=username, is_active=True).first()
        if user is None:
            admins = User.objects.filter(is_admin=True, is_active=True, username__isnull=False)
            names = ", ".join(str(admin.username) for admin in admins) or "none"
            raise InputError(f"No active account is called {username}. The admins are: {names}.")
        self.loading()
        if options["lost_phone"]:
            remove_methods(user, None)
        self.stdout.write((settings.PUBLIC_URL or f"http://127.0.0.1:{port}") + issue_path(user, None))
