"""Each reader alone: AUC, ROC curve, and DeLong's interval and paired tests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from readerstudy.stats.curves import roc_curve
from readerstudy.stats.inference import Judge
from readerstudy.stats.metrics import Auc
from readerstudy.stats.panels import Pair, Panel
from readerstudy.stats.ratings import Column
from readerstudy.stats.results import ReaderComparison, ReaderResult


def reader_results(columns: Sequence[Column], auc: Auc, delong: Judge) -> Iterator[ReaderResult]:
    for index, column in enumerate(columns):
        found = delong.estimate(_alone(column.reader, column.reader, index))
        yield ReaderResult(
            *(column.reader, column.modality, column.group, column.algorithm),
            cases=int(auc.weights[index].sum()),
            estimate=found.estimate,
            se=found.se,
            ci=found.ci,
            note=found.note,
            curve=roc_curve(column.reader, auc, [index]),
        )


def reader_comparisons(
    panels: Sequence[Panel], pairs: Sequence[Pair], delong: Judge
) -> Iterator[ReaderComparison]:
    """Each reader against themself in the other modality, or against the algorithm. Groups add none."""
    named = {panel.name: panel for panel in panels if not panel.group}
    for a, b in ((named[a], named[b]) for a, b in pairs if a in named and b in named):
        for reader in b.readers if a.algorithm and not b.algorithm else a.readers:
            if all(side.algorithm or reader in side.readers for side in (a, b)):
                first, second = (
                    _alone(
                        side.name, reader, side.columns[0 if side.algorithm else side.readers.index(reader)]
                    )
                    for side in (a, b)
                )
                found = delong.compare(first, second, primary=True)
                yield ReaderComparison(reader, replace(found, primary=False))


def _alone(name: str, reader: str, column: int) -> Panel:
    """Marked as an algorithm is: fixed on purpose, with no need to warn that it is one reader."""
    return Panel(name, "", "", True, (reader,), (column,))
