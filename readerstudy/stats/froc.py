"""FROC curves, and the weighted alternative FROC figure of merit with its test (Chakraborty 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from readerstudy.stats.analysis import judgeable, read_both_classes
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.bootstrap import Progress
from readerstudy.stats.curves import MOST_POINTS, as_curve
from readerstudy.stats.marks import FreeResponse
from readerstudy.stats.methods import cross_check_settings, judges
from readerstudy.stats.metrics import Auc
from readerstudy.stats.panels import chosen_comparisons, find_panels
from readerstudy.stats.ratings import Counts
from readerstudy.stats.results import Comparison, Curve, Estimate, Inference, OverallTest
from readerstudy.stats.serial import Serial
from readerstudy.stats.settings import Settings
from readerstudy.stats.wording import cross_check_notes, sentence, small_study_notes


@dataclass(frozen=True)
class FrocReader:
    reader: str
    modality: str
    curve: Curve
    wafroc: float
    afroc: float
    """With every lesion weighing the same."""
    wafroc1: float
    """With the false positives on diseased cases counted too."""
    highest_mark_auc: float
    lesions_marked: float


@dataclass(frozen=True)
class FrocAnalysis(Serial):
    sentence: str
    method: str
    estimates: tuple[Estimate, ...]
    comparisons: tuple[Comparison, ...]
    overall_test: OverallTest | None
    cross_check: Inference
    notes: tuple[str, ...]
    counts: Counts
    settings: Settings
    curves: tuple[Curve, ...]
    """For each estimate, the share of lesions found (y) against false positives a case (x)."""
    readers: tuple[FrocReader, ...]


def analyze_froc(
    data: FreeResponse, settings: Settings | None = None, progress: Progress | None = None
) -> FrocAnalysis:
    _, notes = judgeable(data.highest)
    data = data.of_columns(read_both_classes(data.highest))
    settings, cases = settings or Settings(), data.highest
    panels = find_panels(cases.columns)
    pairs = chosen_comparisons(panels, settings)
    wafroc = alternative_froc(data)

    def infer(chosen: Settings, report: Progress | None) -> Inference:
        (judge,) = judges([wafroc], cases.truth, cases.patient, panels, chosen, report)
        return judge.infer("wAFROC figure of merit", panels, pairs, primary=True)

    found, cross_check = infer(settings, progress), infer(cross_check_settings(settings), None)
    figures = np.column_stack(
        [
            wafroc.values,
            alternative_froc(data, weighted=False).values,
            alternative_froc(data, all_cases=True).values,
            Auc(cases.scores, cases.truth, cases.patient).values,
            np.isfinite(data.lesion_scores).sum(axis=1) / (~np.isnan(data.lesion_scores)).sum(axis=1),
        ]
    ).tolist()
    return FrocAnalysis(
        sentence=sentence(found, settings),
        method=found.method,
        estimates=found.estimates,
        comparisons=found.comparisons,
        overall_test=found.overall_test,
        cross_check=cross_check,
        notes=(
            *notes,
            *small_study_notes(cases.counts()),
            *cross_check_notes(found, cross_check),
        ),
        counts=cases.counts(),
        settings=settings,
        curves=tuple(froc_curve(panel.name, data, panel.columns) for panel in panels),
        readers=tuple(
            FrocReader(column.reader, column.modality, froc_curve(column.reader, data, [i]), *figures[i])
            for i, column in enumerate(cases.columns)
        ),
    )


def alternative_froc(data: FreeResponse, weighted: bool = True, all_cases: bool = False) -> Auc:
    """Each lesion's score against each healthy case's highest mark: an AUC of clustered lesions."""
    rivals = np.flatnonzero(~data.highest.truth | all_cases)
    return Auc(
        np.hstack([data.lesion_scores, data.highest_false[:, rivals]]),
        np.repeat([True, False], [len(data.lesion_case), len(rivals)]),
        data.highest.patient[np.concatenate([data.lesion_case, rivals])],
        np.concatenate([data.lesion_weights, np.ones(len(rivals))]) if weighted else None,
    )


def froc_curve(name: str, data: FreeResponse, columns: Sequence[int]) -> Curve:
    """The readers' mean at each rate of false positives. A curve stays level past its last mark."""
    curves = [_froc_points(data, column) for column in columns]
    if len(curves) == 1 and len(curves[0][0]) <= MOST_POINTS:
        return as_curve(name, *curves[0])
    rates = np.unique(np.concatenate([x for x, _ in curves]))
    if len(rates) >= MOST_POINTS:
        rates = np.linspace(0, rates[-1], MOST_POINTS - 1)
    found = np.mean([np.interp(rates, x, y) for x, y in curves], axis=0)
    return as_curve(name, np.append(0, rates), np.append(0, found))


def _froc_points(data: FreeResponse, column: int) -> tuple[FloatArray, FloatArray]:
    scores = data.lesion_scores[column]
    hits, misses = np.sort(scores[~np.isnan(scores)]), np.sort(data.false_scores[column])
    thresholds = np.unique(np.concatenate([hits[np.isfinite(hits)], misses, [np.inf]]))[::-1]
    false_positives = len(misses) - np.searchsorted(misses, thresholds)
    return false_positives / data.highest.read[column].sum(), 1 - np.searchsorted(hits, thresholds) / len(
        hits
    )
