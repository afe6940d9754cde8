"""Sensitivity, specificity and predictive values, at thresholds and at an algorithm's operating points."""

from collections.abc import Iterator, Sequence

import numpy as np

from readerstudy.stats.arrays import BoolArray, FloatArray
from readerstudy.stats.bootstrap import Progress
from readerstudy.stats.methods import judges
from readerstudy.stats.metrics import Proportion
from readerstudy.stats.panels import Pair, Panel, find_panels
from readerstudy.stats.ratings import Ratings
from readerstudy.stats.results import AtThreshold, Inference, OperatingPoint
from readerstudy.stats.settings import Settings

MEASURES = ("sensitivity", "specificity", "PPV", "NPV")
PIRADS_THRESHOLDS: tuple[float, ...] = (3.0, 4.0)


def at_thresholds(
    ratings: Ratings, panels: Sequence[Panel], pairs: Sequence[Pair], settings: Settings, progress: Progress
) -> Iterator[AtThreshold]:
    chosen = _panels_by_threshold(ratings, panels, settings.thresholds)
    for step, (threshold, suited) in enumerate(chosen.items()):
        positive = ratings.scores >= threshold
        part = part_of(progress, step / len(chosen), (step + 1) / len(chosen))
        yield AtThreshold(threshold, *_measures(ratings, positive, suited, pairs, settings, part))


def is_five_point(scores: FloatArray) -> bool:
    """With halves, which the mean of two readers has."""
    return bool(np.isin(scores[~np.isnan(scores)], np.arange(1, 5.5, 0.5)).all())


def part_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + done * (end - start))


def _panels_by_threshold(
    ratings: Ratings, panels: Sequence[Panel], given: Sequence[float] | None
) -> dict[float, list[Panel]]:
    """A threshold on the readers' scale means nothing for an algorithm whose scores are on another."""
    chosen: dict[float, list[Panel]] = {}
    for panel in panels:
        in_modality = [c.modality == panel.modality and not c.algorithm for c in ratings.columns]
        scores = ratings.scores[list(panel.columns) if panel.algorithm else in_modality]
        scores = np.unique(scores[~np.isnan(scores)])
        five_point = is_five_point(scores)
        if given is None:
            thresholds = PIRADS_THRESHOLDS if five_point else (1.0,) if list(scores) == [0, 1] else ()
        else:
            thresholds = tuple(
                t for t in given if not panel.algorithm or five_point or scores[0] < t <= scores[-1]
            )
        for threshold in dict.fromkeys(thresholds):
            chosen.setdefault(float(threshold), []).append(panel)
    return dict(sorted(chosen.items()))


def _measures(
    ratings: Ratings,
    positive: BoolArray,
    panels: Sequence[Panel],
    pairs: Sequence[Pair],
    settings: Settings,
    progress: Progress | None = None,
) -> list[Inference]:
    right = positive == ratings.truth
    counted = (ratings.truth, ~ratings.truth, positive, ~positive)
    metrics = [Proportion(right, ratings.read & cases, ratings.patient) for cases in counted]
    found = judges(metrics, ratings.truth, ratings.patient, panels, settings, progress)
    return [
        judge.infer(name, panels, pairs, primary=False) for name, judge in zip(MEASURES, found, strict=True)
    ]


def operating_points(
    ratings: Ratings, readers: Sequence[AtThreshold], settings: Settings
) -> Iterator[OperatingPoint]:
    targets = {"50% specificity": 0.5}
    for at in readers:
        # The first estimate is that of all readers, unaided where there is such a modality.
        if not (first := at.specificity.estimates[0]).algorithm:
            targets[f"the readers' mean specificity at {at.threshold:g} or more"] = first.estimate
    for panel in find_panels(ratings.columns):
        scores = ratings.scores[panel.columns[0]]
        # A yes or no is an operating point already.
        if panel.algorithm and not np.isin(scores[~np.isnan(scores)], (0, 1)).all():
            chosen = _choose(scores, ratings.truth, targets)
            yield from _judge_points(ratings, panel, chosen, settings)


def _choose(scores: FloatArray, truth: BoolArray, targets: dict[str, float]) -> dict[str, float]:
    """The lowest threshold that reaches each specificity; a target that no score reaches has none."""
    read = ~np.isnan(scores)
    candidates = np.unique(scores[read])
    healthy, diseased = np.sort(scores[read & ~truth]), np.sort(scores[read & truth])
    specificity = np.searchsorted(healthy, candidates) / len(healthy)
    missed = np.searchsorted(diseased, candidates) / len(diseased)
    chosen = {
        rule: float(candidates[reached.argmax()])
        for rule, target in targets.items()
        if (reached := specificity >= target - 1e-12).any()
    }
    return chosen | {
        "nearest the ideal corner": float(candidates[np.hypot(missed, 1 - specificity).argmin()])
    }


def _judge_points(
    ratings: Ratings, algorithm: Panel, chosen: dict[str, float], settings: Settings
) -> Iterator[OperatingPoint]:
    """Each point is judged as a column of its own, so that all share one pass of resampling."""
    copies = list(algorithm.columns) * len(chosen)
    repeated = Ratings(tuple(ratings.columns[i] for i in copies), ratings.cases, ratings.scores[copies])
    positive = repeated.scores >= np.array(list(chosen.values()))[:, None]
    panels = [
        Panel(rule, algorithm.modality, "", True, algorithm.readers, (i,)) for i, rule in enumerate(chosen)
    ]
    sensitivity, specificity, ppv, npv = (
        {estimate.name: estimate for estimate in measure.estimates}
        for measure in _measures(repeated, positive, panels, (), settings)
    )
    for rule, threshold in chosen.items():
        yield OperatingPoint(
            algorithm.name,
            rule,
            threshold,
            sensitivity[rule],
            specificity[rule],
            ppv.get(rule),
            npv.get(rule),
        )
