from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from readerstudy.apps.cases.services import cohort_named
from readerstudy.apps.command import HomeCommand, empty_folder
from readerstudy.apps.intake.export import export_cohort


class Command(HomeCommand):
    help = "Writes a cohort as de-identified DICOM, with its masks and a pseudonymised findings table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("cohort")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="A new or empty folder.")

    def handle(self, *args: Any, cohort: str, out: Path, **options: Any) -> None:
        count = export_cohort(cohort_named(cohort), empty_folder(out), self.progress)
        self.stdout.write(f"Wrote {count} exam(s) to {out / 'exams'}, and {out / 'findings.csv'}.")
