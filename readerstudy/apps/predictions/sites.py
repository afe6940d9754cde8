"""Comparing sites: cohorts of one hospital are one site."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress

from django.db import transaction

import cnn_service
from cnn_service import transfer
from cnn_service.evaluation import ALL, Figure
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.jobs.progress import part, stage
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.predictions.checkpoints import RowCheckpoints
from readerstudy.apps.predictions.lesions import labelled_lesions
from readerstudy.apps.predictions.models import SiteComparison
from readerstudy.apps.predictions.work import CUTTING
from readerstudy.tables.writer import Cell

_CUTTING_SHARE = 0.1


def by_site(cohorts: Iterable[Cohort]) -> dict[str, list[Cohort]]:
    """A cohort that names no hospital is a site of its own."""
    grouped = defaultdict(list)
    for cohort in cohorts:
        grouped[" ".join((cohort.site or cohort.name).split()).casefold()].append(cohort)
    return {own[0].site or own[0].name: own for own in grouped.values()}


def compare(comparison: SiteComparison, progress: Progress) -> None:
    if comparison.result:
        return
    whole = cnn_service.recipe_for(comparison.family, comparison.preset)
    recipes = [cnn_service.recipe_for(whole.family, whole.preset, name) for name in comparison.sequence_sets]
    needed = whole.only({role for recipe in recipes for role in recipe.sequences})
    grouped = by_site(comparison.cohorts.all())
    sites = []
    for done, (name, cohorts) in enumerate(grouped.items()):
        start, end = (_CUTTING_SHARE * count / len(grouped) for count in (done, done + 1))
        data = labelled_lesions(
            cohorts, comparison.significant_grade_group, needed, stage(progress, start, end, CUTTING)
        )
        located = [not lesion.is_whole_exam for lesion in data.lesions]
        sites.append(
            transfer.Site(name, [*compress(data.lesions, located)], [*compress(data.labels, located)])
        )
    found = transfer.compare_sites(
        sites,
        recipes,
        comparison.seed,
        comparison.permutations,
        part(progress, _CUTTING_SHARE, 1),
        RowCheckpoints(comparison),
    )
    comparison.result = transfer.TRANSFERS.dump_python(found, mode="json")
    with transaction.atomic():
        comparison.save(update_fields=["result"])
        comparison.checkpoints.all().delete()


def result_rows(comparison: SiteComparison) -> Iterator[list[Cell]]:
    """Every figure, as one table with its header."""
    yield [
        "sequences",
        "zone",
        "result",
        "trained_on",
        "tested_on",
        "measure",
        "value",
        "ci_low",
        "ci_high",
        "p",
        "simulated",
    ]
    for found in transfer.TRANSFERS.validate_python(comparison.result):
        for zone, result, trained_on, tested_on, pair in _pairs(found):
            for measure, figure in zip(("AUC", "accuracy"), pair, strict=True):
                if figure:
                    described = [found.sequences, zone, result, trained_on, tested_on, measure]
                    yield [
                        *described,
                        figure.value,
                        *(figure.ci or (None, None)),
                        figure.p,
                        comparison.is_simulated,
                    ]


def _pairs(found: transfer.Transfer) -> Iterator[tuple[str, str, str, str, tuple[Figure | None, ...]]]:
    for matrix in found.matrices:
        for row in matrix.rows:
            for cell in row.cells:
                yield (
                    matrix.zone,
                    "test",
                    row.trained_on,
                    cell.tested_on,
                    (cell.performance.auc, cell.performance.accuracy),
                )
        for move in matrix.moves:
            for result, loss in (
                ("home minus away", move.against_home),
                ("local minus this model", move.against_local),
            ):
                if loss:
                    yield matrix.zone, result, move.home, move.away, loss.measures
    for test in found.shuffle_tests:
        pair = tuple(Figure(one.shuffled_mean, None, one.p) for one in test.measures)
        yield ALL, f"mean of {test.permutations} shuffles", test.trained_on, test.trained_on, pair
