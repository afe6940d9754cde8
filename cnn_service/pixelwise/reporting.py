"""The four learners by ROC at the biopsied points, and by FROC and wAFROC over whole glands."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, compress

import numpy as np

from cnn_service import comparisons
from cnn_service.contract import Progress
from cnn_service.evaluation import Cases, Figure
from cnn_service.folds import patients_of
from cnn_service.learners import TITLES
from cnn_service.pixelwise import LEARNERS, LESION_REACH_MM
from cnn_service.pixelwise.learning import extent_lps_mm, within
from cnn_service.pixelwise.maps import Pixels
from cnn_service.places import by_scan
from cnn_service.report import Plot, Report, Table
from cnn_service.system import Judged, places_of
from readerstudy.stats import FreeResponse, Lesion, Mark, Settings, analyze_froc
from readerstudy.stats.analysis import PATIENTS_TO_SHOW
from readerstudy.stats.intervals import holm
from readerstudy.stats.panels import Pair
from readerstudy.stats.results import Inference

_NAMES = [TITLES[learner] for learner in LEARNERS.values()]
_PAIRS = tuple(combinations(_NAMES, 2))
_HOLM = "The p-values are corrected by Holm's method, and need ten patients in each class."


def report(judged: Judged, progress: Progress) -> Report:
    found = Report([], [])
    located = [not lesion.is_whole_exam for lesion in judged.lesions]
    cases = Cases.of([*compress(judged.lesions, located)], [*compress(judged.labels, located)])
    if comparisons.can_show(cases):
        columns = {TITLES[learner]: judged.column(learner)[located] for learner in LEARNERS.values()}
        caption = "Of the Gaussian-weighted score at each finding or biopsy point, by DeLong's method."
        found.tables.extend(_tables("AUC", caption, *comparisons.delong(cases, columns, _PAIRS)))
        found.plots.append(comparisons.roc_plot("ROC at the points", cases, columns))
    else:
        found.notes.append(f"There is no ROC analysis. {comparisons.FEW_PATIENTS}")
    if judged.recipe.takes_patches:
        found.notes.append("Single slices show no whole gland, so there is no FROC analysis.")
    else:
        _add_froc(found, judged, progress)
    return found


def free_response(judged: Judged, progress: Progress) -> tuple[list[Lesion], list[Mark]]:
    """A benign point is a false positive, and so is a local maximum far from every known place."""
    places, patient = places_of(judged.lesions), patients_of(judged.lesions)
    scans, truth, marks = by_scan(places), [], []
    for case, (scan, rows) in enumerate(scans.items()):
        progress(case / len(scans))
        labels = {row: str(row) if judged.labels[row] else "" for row in rows if places[row].points_lps_mm}
        for label in [*filter(None, labels.values())] or [""]:
            truth.append(Lesion(str(case), label, patient=str(patient[rows[0]])))
        known = np.concatenate(
            [x for r in rows for x in (extent_lps_mm(places[r]), places[r].unverified_lps_mm)]
        )
        pixels = Pixels(scan.aligned())
        maps = pixels.probabilities(judged.weights[rows[0]], LEARNERS.values(), pixels.gland)
        for learner, values in maps.items():
            peaks = pixels.peaks(values)
            rated = [(label, judged.scores[row].variants[learner]) for row, label in labels.items()]
            rated += [("", score) for score in peaks[~within(peaks[:, :3], known, LESION_REACH_MM), 3]]
            marks += [Mark(TITLES[learner], "raw", str(case), label, score) for label, score in rated]
    return truth, marks


def _add_froc(found: Report, judged: Judged, progress: Progress) -> None:
    truth, marks = free_response(judged, progress)
    fewest = min(len({one.patient for one in truth if bool(one.label) == side}) for side in (True, False))
    if fewest < PATIENTS_TO_SHOW:
        found.notes.append(
            "There is no FROC analysis: it needs three patients with a significant lesion, and three without."
        )
        return
    data = FreeResponse.from_rows(truth, marks).with_algorithms(_NAMES)
    result = analyze_froc(data, Settings(comparisons=_PAIRS))
    caption = (
        f"False positives are benign points, and local maxima more than {LESION_REACH_MM:g} mm from any "
        "known lesion. An exam with no significant lesion counts as healthy. Intervals resample patients."
    )
    tested = [one for one in result.comparisons if one.p is not None]
    adjusted = dict(zip(tested, holm([one.p or 1.0 for one in tested]), strict=True))
    compared = tuple(replace(one, p_holm=adjusted.get(one)) for one in result.comparisons)
    inference = Inference("", result.method, result.estimates, compared, None)
    found.tables.extend(_tables("wAFROC", caption, *comparisons.figures(inference, fewest)))
    merit = {one.name: one.estimate for one in result.estimates}
    curves = {one.name: replace(one, name=f"{one.name}: {merit[one.name]:.2f}") for one in result.curves}
    found.plots.append(Plot("FROC", [curves[name] for name in _NAMES], is_froc=True))


def _tables(
    measure: str, caption: str, figures: Mapping[str, Figure], differences: Mapping[Pair, Figure]
) -> Iterator[Table]:
    yield Table(f"The four learners: {measure}", caption, ["", measure], [[n, figures[n]] for n in _NAMES])
    yield Table(
        f"Differences in {measure}",
        _HOLM,
        ["", "Difference"],
        [[f"{a} \N{MINUS SIGN} {b}", differences[a, b]] for a, b in _PAIRS],
    )
