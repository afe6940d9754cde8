import json
from argparse import ArgumentParser
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import cnn_service
from cnn_service.families import SEQUENCE_SETS, recipe_for_slices
from cnn_service.report import REPORT
from cnn_service.sequences import inputs
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.command import HomeCommand
from readerstudy.apps.jobs.progress import stage
from readerstudy.apps.predictions import cards
from readerstudy.apps.predictions.checkpoints import FolderCheckpoints
from readerstudy.apps.predictions.management import options as shared
from readerstudy.apps.predictions.management.printing import result_lines
from readerstudy.apps.predictions.work import CUTTING, TRAINING
from readerstudy.errors import InputError
from readerstudy.tables.writer import csv_bytes

OUT_OF_FOLD = "out_of_fold.csv"


class Command(HomeCommand):
    help = (
        "Trains a model by cross-validation and writes its bundle. If it is stopped, run it again to go on."
    )

    _step = TRAINING

    def add_arguments(self, parser: ArgumentParser) -> None:
        shared.add_model_options(parser)
        parser.add_argument("data", nargs="+", metavar="DATA", help=shared.DATA_HELP)
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--sequences", choices=SEQUENCE_SETS, default="all")
        parser.add_argument("--steps", type=int, help="A fold, in place of the preset's.")

    def handle(self, *args: Any, out: Path, **options: Any) -> None:
        shared.use_weights(options["weights"])
        source = shared.folder_or_cohorts(options["data"])
        recipe = _recipe(source, options)
        for cohort in [] if isinstance(source, Path) else source:
            trail.record("cohort.trained_on", cohort, None, family=recipe.family)
        data = shared.labelled(source, options["grade_group"], recipe, stage(self.progress, 0, 0, CUTTING))
        out.mkdir(parents=True, exist_ok=True)
        checkpoints = FolderCheckpoints(out / "checkpoints-of-unfinished-training")
        monitor = cnn_service.Monitor(
            lambda share: self.progress(share, self._step), self._note_loss, checkpoints
        )
        try:
            training = cnn_service.train(
                data.lesions,
                data.labels,
                out,
                recipe,
                options["seed"],
                monitor,
                data.provenance,
                (),
                data.notes,
            )
        except KeyboardInterrupt:
            raise InputError("Stopped. Run the same command again to go on from here.") from None
        truth = {lesion.lesion_id: label for lesion, label in zip(data.lesions, data.labels, strict=True)}
        rows = ((one.lesion_id, truth[one.lesion_id], one.value) for one in training.out_of_fold)
        (out / OUT_OF_FOLD).write_bytes(csv_bytes([("lesion_id", "truth", "score"), *rows]))
        checkpoints.clear()
        self._print(training, options["as_json"])
        private = f"{OUT_OF_FOLD} and {REPORT}" if training.report else OUT_OF_FOLD
        self.say(f"The bundle is in {out}. Leave out its {private} when you share it, to keep truth private.")

    def _note_loss(self, curves: list[list[float]]) -> None:
        self._step = f"Training fold {len(curves)}, loss {curves[-1][-1]:.3f}"

    def _print(self, training: cnn_service.Training, as_json: bool) -> None:
        manifest, report = training.manifest, training.report
        card, taken = manifest.card, inputs(manifest.recipe)
        if as_json:
            described = {"sequences": taken, **asdict(card), "report": report and asdict(report)}
            self.stdout.write(json.dumps(described, indent=2))
            return
        if card.provenance.is_simulated:
            self.stdout.write(cards.SIMULATION_NOTICE)
        self.stdout.write(f"{cards.kind(manifest.recipe.family, manifest.recipe.preset)}, on {taken}")
        self.stdout.write(
            f"{card.patients} patients in {len(manifest.folds)} folds. Out of fold, with 95% intervals:"
        )
        for line in result_lines(card.out_of_fold, [*card.notes, card.site_note], report):
            self.stdout.write(line)


def _recipe(source: Path | list[Cohort], options: dict[str, Any]) -> cnn_service.Recipe:
    choose = (
        recipe_for_slices if isinstance(source, Path) and not source.is_file() else cnn_service.recipe_for
    )
    recipe = choose(options["model"], options["preset"], options["sequences"])
    if options["steps"] is None:
        return recipe
    if "steps" not in recipe.settings or options["steps"] < 1:
        raise InputError("--steps must be 1 or more, and is only for a model that trains in steps.")
    return replace(recipe, settings={**recipe.settings, "steps": options["steps"], "lesions_for_steps": 0})
