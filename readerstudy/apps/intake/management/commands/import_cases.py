import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from readerstudy.apps.cases.models import Cohort, Exam
from readerstudy.apps.cases.services import create_cohort, slug_of
from readerstudy.apps.command import HomeCommand
from readerstudy.apps.intake import region_tables, table_import
from readerstudy.apps.intake.images import ImageImport
from readerstudy.apps.intake.staging import StagedTable
from readerstudy.apps.truth.models import Basis
from readerstudy.errors import InputError
from readerstudy.imaging.problems import Level, Problem
from readerstudy.imaging.roles import Role
from readerstudy.imaging.sources import Source


class Command(HomeCommand):
    help = "De-identifies exams into a cohort, which is made if it is new. Exits 1 if anything was refused."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("cohort")
        parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="Files, folders or zips.")
        parser.add_argument(
            "--findings", type=Path, metavar="TABLE", help="Findings, truth or clinical values."
        )
        parser.add_argument("--tracks", type=Path, metavar="TABLE", help="Biopsy tracks or points.")
        parser.add_argument("--measures", type=Path, metavar="TABLE", help="Ready features of findings.")
        parser.add_argument("--basis", choices=Basis.values, default="", help="Of truth that states none.")
        parser.add_argument(
            "--preview", action="store_true", help="Check the table, and add none of its rows."
        )
        parser.add_argument("--site", default="", help="A new cohort's hospital. By default, the headers'.")
        parser.add_argument(
            "--skip-damaged", action="store_true", help="Import exams without damaged series."
        )
        parser.add_argument("--json", action="store_true", dest="as_json")

    def handle(self, *args: Any, paths: list[Path], findings: Path | None, **options: Any) -> None:
        further = [region_tables.read(kind, options[kind]) for kind in region_tables.KINDS if options[kind]]
        if not paths and not findings and not further:
            raise InputError("Give the exams to import, a table with --findings, or both.")
        for path in paths:
            path.stat()
        table = StagedTable.read(findings) if findings else None
        cohort, is_new = self._cohort(options["cohort"], options["site"])
        sources = [Source(number, path, path.resolve().as_posix()) for number, path in enumerate(paths, 1)]
        importer = ImageImport(cohort, None, options["skip_damaged"])
        account = importer.run(sources, settings.QUARANTINE, self.progress)
        if table:
            self.say("Columns: " + ", ".join(f"{name} in {place}" for name, place in table.columns.items()))
            if options["preview"]:
                plan = table_import.plan(cohort, table)
            else:
                plan = table_import.apply(cohort, table, options["basis"], None)
            account.problems += plan.problems()
            account.exam_ids |= {row.record.exam.pk for row in plan.outcomes if row.record and not row.error}
        for rows in further:
            plan = region_tables.apply(cohort, rows, None, options["preview"])
            account.problems += plan.problems()
            account.exam_ids |= {row.record.exam.pk for row in plan.outcomes if row.record and not row.error}
        if is_new and not cohort.exams.exists():
            cohort.delete()

        exams = Exam.objects.filter(pk__in=account.exam_ids).select_related("patient").order_by("pk")
        cases = [
            _described(exam) for exam in exams.prefetch_related("series", "findings").iterator(chunk_size=10)
        ]
        self._print(cases, account.problems, paths, options["as_json"])
        if errors := sum(problem.level is Level.ERROR for problem in account.problems):
            raise InputError(
                f"{len(cases)} exam(s) are in the cohort; {errors} thing(s) were refused, as above."
            )

    def _cohort(self, name: str, site: str) -> tuple[Cohort, bool]:
        cohort = Cohort.objects.filter(slug=slug_of(name)).first()
        if cohort and site and site.casefold() != cohort.site.casefold():
            raise InputError(f"Cohort {name} was made for another site. Import each hospital into its own.")
        return cohort or create_cohort(name, site, None), cohort is None

    def _print(
        self, cases: list[dict[str, Any]], problems: list[Problem], paths: list[Path], as_json: bool
    ) -> None:
        for problem in problems:
            about = [str(paths[problem.source - 1]) if problem.source else "", problem.pseudonym]
            self.say(": ".join(filter(None, [problem.level, *about, problem.message])))
        if as_json:
            notes = [problem.to_json() for problem in problems if problem.level is Level.NOTE]
            faults = [problem.to_json() for problem in problems if problem.level is not Level.NOTE]
            self.stdout.write(json.dumps({"cases": cases, "problems": faults, "notes": notes}, indent=2))
            return
        for case in cases:
            roles = ", ".join(dict.fromkeys(series["role"] for series in case["series"]))
            self.stdout.write(f"{case['pseudonym']}  {roles}; {len(case['findings'])} finding(s)")


def _described(exam: Exam) -> dict[str, Any]:
    return {
        "pseudonym": exam.patient.pseudonym,
        "simulated": exam.is_simulated,
        "series": [
            {"role": one.role, "b_value": one.b_value, "time_s": one.time_s, "preferred": one.is_preferred}
            for one in exam.series.all()
            if one.role != Role.OTHER
        ],
        "findings": [
            {"zone": one.zone, "position_lps_mm": one.position_lps_mm} for one in exam.findings.all()
        ],
    }
