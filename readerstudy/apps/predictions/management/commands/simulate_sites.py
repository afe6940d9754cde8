import io
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import call_command

from readerstudy.apps.cases.services import slug_of
from readerstudy.apps.command import HomeCommand
from readerstudy.errors import InputError
from readerstudy.simulation.cohort import write_findings
from readerstudy.simulation.exam_files import write_exam
from readerstudy.simulation.sites import MAX_PATIENTS, SITES, plan_site


class Command(HomeCommand):
    help = "Imports a cohort of phantoms for each of two simulated hospitals whose protocols differ."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--patients", type=int, default=50, help="At each site, with two lesions each on average."
        )

    def handle(self, *args: Any, patients: int, **options: Any) -> None:
        if not 2 <= patients <= MAX_PATIENTS:
            raise InputError(f"--patients must be from 2 to {MAX_PATIENTS}.")
        for number, (name, protocol) in enumerate(SITES.items()):
            planned = plan_site(number, patients)
            with tempfile.TemporaryDirectory() as folder:
                exams, table = Path(folder, "exams"), Path(folder, "findings.csv")
                for done, patient in enumerate(planned):
                    self.progress((number + done / patients) / len(SITES), f"Scanning phantoms for {name}")
                    write_exam(patient, exams, protocol)
                write_findings(planned, table)
                call_command(
                    "import_cases", name, str(exams), findings=table, site=name, stdout=io.StringIO()
                )
            self.stdout.write(slug_of(name))
