from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import cnn_service
from cnn_service.sequences import gap_note
from readerstudy.apps.command import HomeCommand
from readerstudy.apps.jobs.progress import stage
from readerstudy.apps.predictions import feature_table, slice_folder
from readerstudy.apps.predictions.lesions import lesions_to_score
from readerstudy.apps.predictions.management import options as shared
from readerstudy.apps.predictions.notes import independence_note, significance
from readerstudy.apps.predictions.work import CUTTING, SCORING
from readerstudy.errors import InputError
from readerstudy.tables.writer import csv_bytes


class Command(HomeCommand):
    help = "Scores lesions. A training patient gets the fold that left them out, and a new one all folds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        shared.add_bundle_and_data(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")

    def handle(self, *args: Any, data: list[str], out: Path, **options: Any) -> None:
        shared.use_weights(options["weights"])
        with shared.bundle_folder(options["bundle"]) as folder:
            scores = self._scores(folder, data)
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(csv_bytes([("lesion_id", "score"), *((one.lesion_id, one.value) for one in scores)]))

    def _scores(self, folder: Path, data: list[str]) -> list[cnn_service.Score]:
        manifest, source = cnn_service.read_manifest(folder), shared.folder_or_cohorts(data)
        recipe, made_from, sites = manifest.recipe, manifest.card.provenance, [""]
        if isinstance(source, Path) and source.is_file():
            lesions = feature_table.read_lesions(source, recipe)
        elif isinstance(source, Path):
            lesions = slice_folder.read_lesions(source, recipe.preprocessing)
        else:
            lesions = lesions_to_score(source, recipe, stage(self.progress, 0, 0.5, CUTTING))
            sites = [cohort.site for cohort in source]
        if not lesions:
            raise InputError("There are no findings to score. Import a findings table first.")
        scores = cnn_service.predict(folder, lesions, stage(self.progress, 0.5, 1, SCORING))
        new = sum(one.fold is None for one in scores)
        self.say(
            f"{new} lesions of new patients got the mean of all folds, and {len(scores) - new} of training "
            f"patients the fold that left them out."
        )
        for note in (
            *independence_note(made_from, sites if new else []),
            *gap_note([one.gaps for one in scores]),
        ):
            self.say(note)
        phantoms = ", in simulated exams" * made_from.is_simulated
        self.say(
            f"The model was trained to find {significance(made_from.significant_grade_group)}{phantoms}."
        )
        return scores
