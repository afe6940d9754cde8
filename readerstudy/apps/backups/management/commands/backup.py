from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from readerstudy.apps.backups import archive, sealing
from readerstudy.apps.backups.writing import write_backup
from readerstudy.apps.command import HomeCommand
from readerstudy.errors import InputError


class Command(HomeCommand):
    help = "Writes the database, images and models to one file. Readers can go on meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--ask-passphrase", action="store_true", help=f"For the pseudonym key. Or set {sealing.VARIABLE}."
        )

    def handle(self, *args: Any, file: Path, ask_passphrase: bool, **options: Any) -> None:
        passphrase = sealing.given_passphrase(ask_passphrase)
        if ask_passphrase and sealing.given_passphrase(ask=True) != passphrase:
            raise InputError("The two passphrases differ.")
        head = write_backup(file, passphrase, self.progress)
        self.stdout.write(
            f"Wrote {file}. Its audit trail has {head.length} entries, head {head.digest or 'empty'}."
        )
        if not passphrase:
            self.stdout.write(
                "With no passphrase, the pseudonym key was left out. Where this backup is restored without "
                f"that key, {archive.WITHOUT_KEY} Add --ask-passphrase to take the key along."
            )
