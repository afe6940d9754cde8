import json
from argparse import ArgumentParser
from typing import Any

import cnn_service
from cnn_service import transfer
from cnn_service.families import SEQUENCE_SETS
from readerstudy.apps.cases.services import cohort_named
from readerstudy.apps.command import HomeCommand
from readerstudy.apps.predictions import cards, services, sites
from readerstudy.apps.predictions.management import options as shared
from readerstudy.apps.predictions.models import SiteComparison
from readerstudy.errors import InputError


class Command(HomeCommand):
    help = "Trains on each site and on all, and tests on each. The result is also kept on the Models pages."

    def add_arguments(self, parser: ArgumentParser) -> None:
        shared.add_model_options(parser)
        parser.add_argument("cohorts", nargs="+", metavar="COHORT")
        parser.add_argument("--sequences", nargs="+", choices=SEQUENCE_SETS, default=transfer.SEQUENCES)
        parser.add_argument("--shuffles", type=int, default=transfer.PERMUTATIONS, help="0 skips that test.")

    def handle(self, *args: Any, **options: Any) -> None:
        shared.use_weights(options["weights"])
        recipe = cnn_service.recipe_for(options["model"], options["preset"])
        cohorts = [cohort_named(name) for name in options["cohorts"]]
        transfer.require_shuffles(options["shuffles"])
        comparison = SiteComparison(
            family=recipe.family,
            preset=recipe.preset,
            sequence_sets=options["sequences"],
            significant_grade_group=options["grade_group"],
            permutations=options["shuffles"],
            seed=options["seed"],
        )
        services.record_comparison(comparison, cohorts, None)
        try:
            sites.compare(comparison, self.progress)
        except InputError:
            comparison.delete()
            raise
        except KeyboardInterrupt:
            raise InputError("Stopped. It can be resumed on the Models pages, under Across sites.") from None
        if options["as_json"]:
            document = {"simulated": comparison.is_simulated, "results": comparison.result}
            self.stdout.write(json.dumps(document, indent=2))
            return
        if comparison.is_simulated:
            self.stdout.write(cards.SIMULATION_NOTICE)
        for found in transfer.TRANSFERS.validate_python(comparison.result):
            self._print(found)

    def _print(self, found: transfer.Transfer) -> None:
        self.stdout.write(f"\n{found.sequences}: AUC with 95% intervals")
        whole = found.matrices[0]
        for row in whole.rows:
            for cell in row.cells:
                auc = cell.performance.auc or "too few patients"
                self.stdout.write(f"  Trained on {row.trained_on}, tested on {cell.tested_on}: {auc}")
        for move in whole.moves:
            if loss := move.against_home:
                p = f", p {loss.auc.p_value}" if loss.auc.p else ""
                self.stdout.write(f"  Loss from {move.home} to {move.away}: {loss.auc}{p}")
        for test in found.shuffle_tests:
            self.stdout.write(
                f"  {test.trained_on}, {test.permutations} shuffles: mean {test.auc.shuffled_mean:.3f}, "
                f"best {test.auc.shuffled_best:.3f}, p {test.auc.p:.4f}"
            )
        for note in found.notes:
            self.stdout.write(f"  {note}")
