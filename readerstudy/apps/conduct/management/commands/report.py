from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from readerstudy.apps.analysis.blinding import reveal_to_command
from readerstudy.apps.audit import trail
from readerstudy.apps.command import HomeCommand
from readerstudy.apps.jobs.progress import part
from readerstudy.apps.studies.access import study_named


class Command(HomeCommand):
    help = "Writes a study's report as one HTML file, running the protocol's analysis first if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="Its short name.")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE.html")
        parser.add_argument("--unblind", metavar="REASON", help="Needed while reading is open, and recorded.")

    def handle(self, *args: Any, study: str, out: Path, unblind: str | None, **options: Any) -> None:
        found = study_named(study)
        reveal_to_command(found, unblind)
        self.loading()
        from readerstudy.apps.analysis.running import up_to_date_analysis
        from readerstudy.apps.conduct.report import REPORTED, render_report

        analysis = up_to_date_analysis(found, part(self.progress, 0, 0.6))
        trail.record(REPORTED, found, None, analysis=analysis.pk)
        out.write_bytes(render_report(found, analysis, part(self.progress, 0.6, 1)))
        self.stdout.write(f"Wrote {out}. {found.simulation_notice()}".strip())
