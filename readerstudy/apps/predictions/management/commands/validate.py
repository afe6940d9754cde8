import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

import cnn_service
from readerstudy.apps.command import HomeCommand
from readerstudy.apps.jobs.progress import stage
from readerstudy.apps.predictions import cards
from readerstudy.apps.predictions.management import options as shared
from readerstudy.apps.predictions.management.printing import result_lines
from readerstudy.apps.predictions.validation import validate
from readerstudy.apps.predictions.work import CUTTING, SCORING


class Command(HomeCommand):
    help = "Tests a model on a later or an external cohort. Only patients who are new to it count."

    def add_arguments(self, parser: ArgumentParser) -> None:
        shared.add_bundle_and_data(parser)
        parser.add_argument("--json", action="store_true", dest="as_json")

    def handle(self, *args: Any, **options: Any) -> None:
        shared.use_weights(options["weights"])
        with shared.bundle_folder(options["bundle"]) as folder:
            manifest, source = cnn_service.read_manifest(folder), shared.folder_or_cohorts(options["data"])
            grade_group = manifest.card.provenance.significant_grade_group
            data = shared.labelled(
                source, grade_group, manifest.recipe, stage(self.progress, 0, 0.4, CUTTING)
            )
            result, report = validate(folder, data, stage(self.progress, 0.4, 1, SCORING))
        if options["as_json"]:
            self.stdout.write(json.dumps({**asdict(result), "report": report and asdict(report)}, indent=2))
            return
        if result.is_simulated or manifest.card.provenance.is_simulated:
            self.stdout.write(cards.SIMULATION_NOTICE)
        self.stdout.write(f"Tested on {result.cohort}, with 95% intervals:")
        for line in result_lines(result.performance, result.notes, report):
            self.stdout.write(line)
