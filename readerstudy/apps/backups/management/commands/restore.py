from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import call_command

from readerstudy.apps.backups import archive, sealing
from readerstudy.apps.backups.restoring import restore
from readerstudy.apps.command import HomeCommand


class Command(HomeCommand):
    help = "Puts a backup into an empty installation, on SQLite or PostgreSQL. Stop the server first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="Lose all that the installation has.")
        parser.add_argument(
            "--ask-passphrase", action="store_true", help=f"For the pseudonym key. Or set {sealing.VARIABLE}."
        )

    def handle(self, *args: Any, file: Path, replace: bool, ask_passphrase: bool, **options: Any) -> None:
        has_key = restore(file, sealing.given_passphrase(ask_passphrase), replace, self.progress)
        self.stdout.write(f"Restored {file}.")
        if not has_key:
            self.stdout.write(
                f"The pseudonym key was not restored, so {archive.WITHOUT_KEY} If the backup was made with a "
                "passphrase, restore it again with --replace --ask-passphrase."
            )
        call_command("verify_audit", stdout=self.stdout, stderr=self.stderr)
