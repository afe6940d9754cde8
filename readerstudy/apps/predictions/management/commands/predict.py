import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import cnn_service
from cnn_service import bundle
from cnn_service.sequences import gap_note
from readerstudy.apps.cases.models import Finding
from readerstudy.apps.command import HomeCommand
from readerstudy.apps.predictions import slice_folder
from readerstudy.apps.predictions.lesions import cut_lesions, included_exams
from readerstudy.apps.predictions.management import options as shared
from readerstudy.apps.predictions.notes import independence_note, significance
from readerstudy.apps.predictions.work import CUTTING, SCORING, stage
from readerstudy.errors import InputError
from readerstudy.tables.writer import csv_bytes


class Command(HomeCommand):
    help = "Scores lesions. A training patient gets the fold that left them out, and a new one all folds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("bundle", type=Path, metavar="BUNDLE", help="A folder or a zip.")
        parser.add_argument("data", nargs="+", metavar="DATA", help=shared.DATA_HELP)
        parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
        shared.add_weights_option(parser)

    def handle(self, *args: Any, data: list[str], out: Path, **options: Any) -> None:
        shared.use_weights(options["weights"])
        with tempfile.TemporaryDirectory() as unpacked:
            folder = options["bundle"]
            if not folder.is_dir():
                bundle.unzip(folder, Path(unpacked))
                folder = Path(unpacked)
            scores = self._scores(folder, data)
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(csv_bytes([("lesion_id", "score"), *((one.lesion_id, one.value) for one in scores)]))

    def _scores(self, folder: Path, data: list[str]) -> list[cnn_service.Score]:
        manifest, source = cnn_service.read_manifest(folder), shared.folder_or_cohorts(data)
        preprocessing, made_from = manifest.recipe.preprocessing, manifest.card.provenance
        if isinstance(source, Path):
            lesions, sites = slice_folder.read_lesions(source, preprocessing), [""]
        else:
            findings = Finding.objects.filter(exam__in=included_exams(source))
            lesions = list(
                cut_lesions(findings, preprocessing, stage(self.progress, 0, 0.5, CUTTING)).values()
            )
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
