"""Asks the statistics engine how several columns of scores or calls compare on the same lesions."""

from collections.abc import Mapping, Sequence

import numpy as np

from cnn_service.evaluation import Cases, Figure
from cnn_service.report import Cell, Plot
from readerstudy.stats import Settings
from readerstudy.stats.analysis import PATIENTS_TO_SHOW
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.curves import roc_curve
from readerstudy.stats.methods import delong_judge, judges
from readerstudy.stats.metrics import Auc, Proportion
from readerstudy.stats.panels import Pair, Panel
from readerstudy.stats.results import Inference
from readerstudy.stats.wording import PATIENTS_TO_TEST

CALL_MEASURES = ["Sensitivity", "Specificity", "PPV", "NPV"]
FEW_PATIENTS = "A class has fewer than three patients, which is too few for any figure."


def patients_in_smaller_class(cases: Cases) -> int:
    return min(len(set(cases.patient[side])) for side in (cases.truth, ~cases.truth))


def can_show(cases: Cases) -> bool:
    return patients_in_smaller_class(cases) >= PATIENTS_TO_SHOW


def delong(
    cases: Cases, columns: Mapping[str, FloatArray], pairs: Sequence[Pair]
) -> tuple[dict[str, Figure], dict[Pair, Figure]]:
    """Each AUC and each difference, with a patient's lesions as one cluster."""
    panels = [Panel(name, "", "", True, (name,), (index,)) for index, name in enumerate(columns)]
    judge = delong_judge(_auc(cases, columns), Settings().alpha)
    return figures(judge.infer("AUC", panels, pairs, primary=False), patients_in_smaller_class(cases))


def figures(found: Inference, patients: int) -> tuple[dict[str, Figure], dict[Pair, Figure]]:
    """The p-values are Holm's, and are withheld below ten patients in the smaller class."""
    is_tested = patients >= PATIENTS_TO_TEST
    return (
        {one.name: Figure(one.estimate, one.ci) for one in found.estimates},
        {(c.a, c.b): Figure(c.difference, c.ci, c.p_holm if is_tested else None) for c in found.comparisons},
    )


def roc_plot(title: str, cases: Cases, columns: Mapping[str, FloatArray]) -> Plot:
    auc = _auc(cases, columns)
    return Plot(
        title, [roc_curve(f"{name}: {auc.values[i]:.2f}", auc, [i]) for i, name in enumerate(columns)]
    )


def call_rows(cases: Cases, calls: Mapping[str, FloatArray]) -> list[list[Cell]]:
    """A name and the CALL_MEASURES for each. calls: 1, 0 or NaN, as (lesions) or (radiologists, lesions)."""
    panels: list[Panel] = []
    for name, own in calls.items():
        first = sum(len(panel.columns) for panel in panels)
        columns = tuple(range(first, first + len(np.atleast_2d(own))))
        panels.append(Panel(name, "", "", own.ndim == 1, tuple(map(str, columns)), columns))
    matrix = np.vstack(list(calls.values()))
    made, positive = ~np.isnan(matrix), matrix == 1
    metrics = [
        Proportion(positive == cases.truth, made & counted, cases.patient)
        for counted in (cases.truth, ~cases.truth, positive, ~positive)
    ]
    found = [
        figures(judge.infer("", panels, (), primary=False), 0)[0]
        for judge in judges(metrics, cases.truth, cases.patient, panels, Settings())
    ]
    return [[name, *(measure.get(name) for measure in found)] for name in calls]


def _auc(cases: Cases, columns: Mapping[str, FloatArray]) -> Auc:
    return Auc(np.array(list(columns.values())), cases.truth, cases.patient)
