from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from readerstudy.standalone import features


class Command(BaseCommand):
    """Lists the command in `readerstudy help`. `readerstudy.cli` runs it without Django."""

    help = features.HELP

    def add_arguments(self, parser: ArgumentParser) -> None:
        features.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        features.run(options)
