from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from readerstudy.apps.analysis.blinding import reveal_to_command
from readerstudy.apps.audit import trail
from readerstudy.apps.command import HomeCommand, empty_folder
from readerstudy.apps.jobs.progress import part
from readerstudy.apps.studies.access import study_named


class Command(HomeCommand):
    help = "Writes a study's ratings, readings, results and figures, analysing it first if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="Its short name.")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="A new or empty folder.")
        parser.add_argument("--unblind", metavar="REASON", help="Needed while reading is open, and recorded.")

    def handle(self, *args: Any, study: str, out: Path, **options: Any) -> None:
        found = study_named(study)
        empty_folder(out)
        reveal_to_command(found, options["unblind"])
        self.loading()
        from readerstudy.apps.analysis.export import Export
        from readerstudy.apps.analysis.running import up_to_date_analysis

        analysis = up_to_date_analysis(found, part(self.progress, 0, 0.3))
        trail.record("analysis.exported", analysis, None, file="export.zip")
        files = Export(analysis, part(self.progress, 0.3, 1)).files()
        for name, content in files.items():
            (out / name).parent.mkdir(exist_ok=True)
            (out / name).write_bytes(content)
        self.stdout.write(f"Wrote {len(files)} files to {out}. {analysis.simulation_notice}".strip())
