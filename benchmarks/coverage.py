"""Coverage, false positives and power of the default method in simulated studies, beside Obuchowski-Rockette.

Every cell goes to standard error, as the tables of docs/coverage.md. It takes some minutes.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks import Measurement
from readerstudy.simulation.roe_metz import RoeMetz
from readerstudy.stats import Settings
from readerstudy.stats.analysis import infer_auc
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.metrics import Auc
from readerstudy.stats.panels import Panel
from readerstudy.stats.results import Comparison, Estimate

SEED, STUDIES, RESAMPLES = 2027, 2_000, 1_000
SEPARATION = 1.5
READER_VARIANCES = {"low": 0.0055, "high": 0.056}
# Readers, cases, and the fall in separation that power is measured at.
SIZES = ((6, 32, 0.9), (3, 300, 0.6), (12, 300, 0.4), (20, 400, 0.3))

AUCS = {"Readers' mean AUC": "A", "An algorithm's AUC": "equal"}
# For each kind, a pair that does not differ and a pair that does.
COMPARISONS = {
    "Modality against modality": (("A", "B"), ("A", "C")),
    "Readers against an algorithm": (("A", "equal"), ("A", "worse")),
    "Group against group": (("A first", "A second"), ("D first", "D second")),
}
KINDS = (*AUCS, *COMPARISONS)
COVERAGE, FALSE_POSITIVES, POWER = range(3)


@dataclass(frozen=True)
class Cell:
    readers: int
    cases: int
    fall: float
    variance: str
    clustered: bool


CELLS = [Cell(*size, *rest) for size in SIZES for rest in product(READER_VARIANCES, (False, True))]


def simulate(cell: Cell, studies: int, seed: int) -> FloatArray:
    """Rates: (default or OR, kind, measure). A study with no interval counts as not covered."""
    model = RoeMetz(cell.cases, READER_VARIANCES[cell.variance], cell.clustered)
    half = max(cell.readers // 2, 3)  # Three readers cannot be split, so there the groups are 3 and 3.
    usual, lower = [SEPARATION] * half, [SEPARATION - cell.fall] * half
    separations = {"A": usual * 2, "B": usual * 2, "C": lower * 2, "D": usual + lower}
    good, poor = model.true_auc(usual[0]), model.true_auc(lower[0])
    truth = dict.fromkeys(("C", "worse", "D second"), poor)

    def panel(name: str, modality: int, first: int, count: int) -> Panel:
        readers = range(first, first + count)
        columns = tuple(2 * half * modality + reader for reader in readers)
        return Panel(name, name, "", count == 1, tuple(map(str, readers)), columns)

    def covers(found: Estimate | Comparison, value: float) -> bool:
        return found.ci is not None and found.ci[0] <= value <= found.ci[1]

    def rejects(found: Comparison) -> bool:
        return found.p is not None and found.p < 0.05

    panels = [panel(name, index, 0, cell.readers) for index, name in enumerate("ABC")]
    for index, name in ((0, "A"), (3, "D")):
        panels += [panel(f"{name} first", index, 0, half), panel(f"{name} second", index, half, half)]
    panels += [panel("equal", 4, 0, 1), panel("worse", 4, 1, 1)]
    pairs = [pair for both in COMPARISONS.values() for pair in both]

    random = np.random.default_rng([seed, CELLS.index(cell)])
    totals = np.zeros((2, len(KINDS), 3))
    for number in range(studies):
        ratings = model.study(random, separations, {"equal": good, "worse": poor})
        auc = Auc(ratings.scores, ratings.truth, ratings.patient)
        for method, settings in enumerate((Settings(resamples=RESAMPLES, seed=number), Settings("or"))):
            found = infer_auc(ratings, auc, panels, pairs, settings)
            estimates = {estimate.name: estimate for estimate in found.estimates}
            rates = [(hit := covers(estimates[name], good), not hit, np.nan) for name in AUCS.values()]
            for same, different in zip(found.comparisons[::2], found.comparisons[1::2], strict=True):
                rates.append(
                    (covers(different, good - truth[different.b]), rejects(same), rejects(different))
                )
            totals[method] += rates
    return totals / studies


def tables(rates: FloatArray) -> Iterator[str]:
    """rates: (cell, method, kind, measure)."""
    for index, kind in enumerate(KINDS):
        measures = ["Coverage", "False positives", "Power"][: 1 if kind in AUCS else 3]
        yield f"\n### {kind}\n"
        yield f"| Readers x cases | Reader variance | Lesions a patient | {' | '.join(measures)} |"
        yield "|---" * (3 + len(measures)) + "|"
        titles = [f"{c.readers} x {c.cases} | {c.variance} | {'1 to 3' if c.clustered else 1}" for c in CELLS]
        for title, row in zip([*titles, "Mean | | "], [*rates, rates.mean(axis=0)], strict=True):
            shown = (f"{ours:.1f} ({peer:.1f})" for ours, peer in 100 * row[:, index, : len(measures)].T)
            yield f"| {title} | {' | '.join(shown)} |"


def run() -> Iterator[Measurement]:
    rates = np.array([simulate(cell, STUDIES, SEED) for cell in CELLS])
    print("\n".join(tables(rates)), file=sys.stderr)
    mean, peer = rates.mean(axis=0)
    for index, kind in enumerate(KINDS):
        yield Measurement(f"{kind}: mean coverage", mean[index, COVERAGE], 0.93)
        yield Measurement(f"{kind}: 1 - mean coverage", 1 - mean[index, COVERAGE], 0.03)
        yield Measurement(f"{kind}: 1 - false positives", 1 - mean[index, FALSE_POSITIVES], 0.935)
        lowest = min(rates[:, 0, index, COVERAGE].min(), 1 - rates[:, 0, index, FALSE_POSITIVES].max())
        yield Measurement(f"{kind}: lowest coverage in a cell", lowest, 0.90)
        if kind in COMPARISONS:
            yield Measurement(f"{kind}: mean power less OR's", mean[index, POWER] - peer[index, POWER], -0.05)
