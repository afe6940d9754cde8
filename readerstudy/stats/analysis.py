"""The whole analysis of a ratings table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from readerstudy.errors import InputError
from readerstudy.stats.agreement import agreement
from readerstudy.stats.arrays import BoolArray
from readerstudy.stats.bootstrap import Progress
from readerstudy.stats.curves import roc_curve
from readerstudy.stats.labels import listed, natural_order
from readerstudy.stats.methods import cross_check_settings, delong_judge, judges
from readerstudy.stats.metrics import Auc
from readerstudy.stats.panels import Pair, Panel, chosen_comparisons, find_panels
from readerstudy.stats.ratings import Ratings
from readerstudy.stats.readers import reader_comparisons, reader_results
from readerstudy.stats.results import Analysis, Inference, Stratum
from readerstudy.stats.settings import Settings
from readerstudy.stats.thresholds import at_thresholds, is_five_point, operating_points, part_of
from readerstudy.stats.wording import (
    PATIENTS_TO_TEST,
    SIMULATED,
    cross_check_notes,
    sentence,
    small_study_notes,
)

PATIENTS_TO_SHOW = 3
MAX_STRATA = 100


def analyze(ratings: Ratings, settings: Settings | None = None, progress: Progress | None = None) -> Analysis:
    """`progress` is called often with the share done, from 0 to 1. It may raise to stop the analysis."""
    settings, progress = settings or Settings(), progress or (lambda done: None)
    ratings, notes = judgeable(ratings)
    panels = find_panels(ratings.columns)
    pairs = chosen_comparisons(panels, settings)
    strata = natural_order(case.stratum for case in ratings.cases if case.stratum)
    if len(strata) > MAX_STRATA:
        raise InputError(
            f"There are {len(strata):,} strata, and the limit is {MAX_STRATA}. Is that the right column?"
        )

    auc = Auc(ratings.scores, ratings.truth, ratings.patient)
    found = infer_auc(ratings, auc, panels, pairs, settings, part_of(progress, 0, 0.3))
    cross_check = infer_auc(
        ratings, auc, panels, pairs, cross_check_settings(settings), part_of(progress, 0.3, 0.4)
    )
    thresholds = tuple(at_thresholds(ratings, panels, pairs, settings, part_of(progress, 0.4, 0.7)))
    steps = np.linspace(0.7, 0.95, len(strata) + 1).tolist()
    delong = delong_judge(auc, settings.alpha)
    analysis = Analysis(
        sentence=sentence(found, settings),
        method=found.method,
        estimates=found.estimates,
        comparisons=found.comparisons,
        overall_test=found.overall_test,
        cross_check=cross_check,
        notes=(*notes, *_cautions(ratings, auc), *cross_check_notes(found, cross_check)),
        counts=ratings.counts(),
        settings=settings,
        curves=tuple(roc_curve(panel.name, auc, panel.columns) for panel in panels),
        readers=tuple(reader_results(ratings.columns, auc, delong)),
        reader_comparisons=tuple(reader_comparisons(panels, pairs, delong)),
        strata=tuple(
            _stratum(name, ratings, panels, pairs, settings, part_of(progress, steps[i], steps[i + 1]))
            for i, name in enumerate(strata)
        ),
        thresholds=thresholds,
        operating_points=tuple(operating_points(ratings, thresholds, settings)),
        agreement=tuple(
            agreement(ratings, panel, settings.alpha)
            for panel in panels
            if not panel.group and len(panel.readers) > 1
        ),
    )
    progress(1.0)
    return analysis


def infer_auc(
    ratings: Ratings,
    auc: Auc,
    panels: Sequence[Panel],
    pairs: Sequence[Pair],
    settings: Settings,
    progress: Progress | None = None,
    primary: bool = True,
) -> Inference:
    (judge,) = judges([auc], ratings.truth, ratings.patient, panels, settings, progress)
    return judge.infer("AUC", panels, pairs, primary)


def judgeable(ratings: Ratings) -> tuple[Ratings, list[str]]:
    """Without the columns that can have no AUC, and the first notes on the table."""
    if ratings.truth.all() or not ratings.truth.any():
        absent = "healthy case (truth 0)" if ratings.truth.all() else "diseased case (truth 1)"
        raise InputError(
            f"There is no {absent}. An AUC needs both classes: check the truth, or add such cases."
        )
    usable = read_both_classes(ratings)
    if not usable.any():
        raise InputError(
            "No reader has scored both a healthy and a diseased case in one modality, so there is no AUC. "
            "Add the missing readings."
        )
    notes = [SIMULATED] * ratings.simulated
    if usable.all():
        return ratings, notes
    names = [
        f"{c.reader} in {c.modality}" for c, kept in zip(ratings.columns, usable, strict=True) if not kept
    ]
    note = f"Left out, for not having scored both a healthy and a diseased case: reader {listed(names)}."
    return ratings.of_columns(usable), [*notes, note]


def read_both_classes(ratings: Ratings) -> BoolArray:
    diseased, healthy = (ratings.read[:, members].any(axis=1) for members in (ratings.truth, ~ratings.truth))
    return np.asarray(diseased & healthy)


def _cautions(ratings: Ratings, auc: Auc) -> list[str]:
    counts = ratings.counts()
    notes = small_study_notes(counts)
    if counts.missing_readings:
        notes.append(
            f"Not every reader scored every case in every modality ({counts.missing_readings:,} of "
            f"{ratings.scores.size:,} scores are absent). Each AUC uses the cases that its reader scored."
        )
    if reversed_ := [
        f"{c.reader} in {c.modality}" for c, v in zip(ratings.columns, auc.values, strict=True) if v < 0.5
    ]:
        notes.append(
            f"The AUC is under 0.5 for reader {listed(reversed_)}. It is reported as it is: a higher score "
            "is always taken as more suspicious."
        )
    if odd := list(_off_the_scale(ratings)):
        notes.append(
            f"Other readers score from 1 to 5, but reader {listed(odd)} has other scores, and is averaged in "
            "with them. Correct a slip of typing or, if that is an algorithm, mark it as one."
        )
    return notes


def _off_the_scale(ratings: Ratings) -> Iterator[str]:
    fits: dict[str, dict[str, bool]] = defaultdict(dict)
    for column, scores in zip(ratings.columns, ratings.scores, strict=True):
        if not column.algorithm:
            fits[column.modality][column.reader] = is_five_point(scores)
    for modality, readers in fits.items():
        if 2 * sum(readers.values()) >= len(readers):
            yield from (f"{reader} in {modality}" for reader, fit in readers.items() if not fit)


def _stratum(
    name: str,
    whole: Ratings,
    panels: Sequence[Panel],
    pairs: Sequence[Pair],
    settings: Settings,
    progress: Progress,
) -> Stratum:
    ratings = whole.of_cases(np.array([case.stratum == name for case in whole.cases]))
    counts = ratings.counts()
    fewest = min(counts.diseased_patients, counts.healthy_patients)
    size = f"{counts.diseased_patients} with disease and {counts.healthy_patients} without"
    usable = read_both_classes(ratings)
    if not fewest:
        absent = "healthy" if counts.diseased_cases else "diseased"
        return Stratum(name, counts, "one class", f"No AUC: there is no {absent} case.")
    if fewest < PATIENTS_TO_SHOW or not usable.any():
        note = f"No AUC: it needs {PATIENTS_TO_SHOW} patients a class with scores, and there are {size}."
        return Stratum(name, counts, "too small", note)

    ratings, position = ratings.of_columns(usable), usable.cumsum() - 1
    present = [kept for panel in panels if (kept := panel.among(usable)).readers]
    panels = [replace(panel, columns=tuple(position[list(panel.columns)].tolist())) for panel in present]
    auc = Auc(ratings.scores, ratings.truth, ratings.patient)
    found = infer_auc(ratings, auc, panels, pairs, settings, progress, primary=False)
    stratum = Stratum(
        *(name, counts, "tested", "", found.estimates, found.comparisons),
        readers=tuple(reader_results(ratings.columns, auc, delong_judge(auc, settings.alpha))),
        curves=tuple(roc_curve(panel.name, auc, panel.columns) for panel in panels),
    )
    if fewest >= PATIENTS_TO_TEST:
        return stratum
    return replace(
        stratum,
        status="descriptive",
        note=f"Descriptive only: a p-value needs {PATIENTS_TO_TEST} patients a class, and there are {size}.",
        comparisons=tuple(replace(c, p=None, p_holm=None, significant=False) for c in found.comparisons),
    )
