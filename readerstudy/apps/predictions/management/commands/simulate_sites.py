from argparse import ArgumentParser
from typing import Any

from readerstudy.apps.cases.services import slug_of
from readerstudy.apps.command import HomeCommand
from readerstudy.apps.jobs.progress import stage
from readerstudy.apps.predictions.phantoms import import_phantoms
from readerstudy.errors import InputError
from readerstudy.simulation.sites import MAX_PATIENTS, RADIOMICS_SITES, SITES, plan_site


class Command(HomeCommand):
    help = "Imports a cohort of phantoms for each of two simulated hospitals whose protocols differ."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--patients", type=int, default=50, help="At each site, with two lesions each on average."
        )
        parser.add_argument(
            "--radiomics", action="store_true", help="Two other sites, with raw DCE and the bladder in view."
        )

    def handle(self, *args: Any, patients: int, radiomics: bool, **options: Any) -> None:
        if not 2 <= patients <= MAX_PATIENTS:
            raise InputError(f"--patients must be from 2 to {MAX_PATIENTS}.")
        for done, (name, protocol) in enumerate((RADIOMICS_SITES if radiomics else SITES).items()):
            progress = stage(self.progress, done / 2, (done + 1) / 2, f"Scanning phantoms for {name}")
            import_phantoms(name, plan_site(done + len(SITES) * radiomics, patients), protocol, progress)
            self.stdout.write(slug_of(name))
