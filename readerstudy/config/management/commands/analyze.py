from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from readerstudy.standalone import analyze


class Command(BaseCommand):
    """Lists the command in `readerstudy help`. `readerstudy.cli` runs it without Django."""

    help = analyze.HELP

    def add_arguments(self, parser: ArgumentParser) -> None:
        analyze.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        analyze.run(options)
