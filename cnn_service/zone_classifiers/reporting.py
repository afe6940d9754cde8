"""For each zone: the five classifiers over repeated cross-validation, and the operating points."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from cnn_service import comparisons
from cnn_service.contract import Lesion, Progress, Weights
from cnn_service.evaluation import Cases, Figure
from cnn_service.folds import FOLDS
from cnn_service.learners import TITLES
from cnn_service.learners.frozen import part
from cnn_service.report import Cell, Report, Table, p_words
from cnn_service.system import Judged
from cnn_service.zone_classifiers import HEADS, head_of, operating_points
from cnn_service.zone_classifiers.learning import CLASSIFIERS, Sample, cross_validated
from cnn_service.zone_classifiers.scoring import feature_names
from readerstudy.stats.arrays import BoolArray, FloatArray
from readerstudy.stats.rank_tests import rank_test, wilcoxon_p
from readerstudy.stats.thresholds import part_of
from readerstudy.stats.wording import format_p

_SAME_PATIENTS = (
    "The rounds all use the same patients, so their p-values shrink as rounds are added. They say whether a "
    "difference outlasts the dealing of folds, and not whether it would hold in new patients."
)


def report(judged: Judged, progress: Progress) -> Report:
    found = Report([], [], [_SAME_PATIENTS] if judged.trained else [])
    everyone = Sample.of(judged.recipe, judged.lesions, judged.labels)
    complete = everyone.where(np.isfinite(everyone.features.sum(axis=1)))
    for done, head in enumerate(HEADS):
        if judged.trained and (sample := complete.of_head(head)).fewest_patients >= FOLDS:
            share = part_of(progress, done / len(HEADS), (done + 1) / len(HEADS))
            found.tables.extend(_repeated(head, sample, judged, share))
        elif judged.trained:
            found.notes.append(f"{head}: comparing the classifiers needs {FOLDS} patients in each class.")
        own = np.array([head_of(lesion.zone) == head for lesion in judged.lesions])
        lesions = list(compress(judged.lesions, own))
        if lesions and comparisons.can_show(cases := Cases.of(lesions, [*compress(judged.labels, own)])):
            found.tables.append(_operating_points(head, cases, lesions, judged, own))
            found.plots.append(
                comparisons.roc_plot(f"ROC in the {head}", cases, {head: judged.column()[own]})
            )
        else:
            found.notes.append(f"{head}: {comparisons.FEW_PATIENTS}")
    if judged.trained:
        found.tables.append(_choices(judged))
    return found


def _repeated(head: str, sample: Sample, judged: Judged, progress: Progress) -> Iterator[Table]:
    count, trees = judged.recipe.settings["rounds"], judged.recipe.settings["trees"]
    rounds = []
    for done, seed in enumerate(np.random.SeedSequence(judged.seed).generate_state(count).tolist()):
        progress(done / count)
        rounds.append([cross_validated(sample, seed, trees, selects) for selects in (False, True)])
    whole, selected = np.array([[one.aucs for one in pair] for pair in rounds]).swapaxes(0, 1).round(12)
    ranked = rank_test(selected)
    rows: list[list[Cell]] = [
        [
            TITLES[name],
            *(f"{aucs[:, i].mean():.3f} ({aucs[:, i].std(ddof=1):.3f})" for aucs in (whole, selected)),
            format_p(wilcoxon_p(selected[:, i], whole[:, i])),
            f"{ranked.mean_ranks[i]:.2f}",
            format_p(ranked.holm_p[i]) or "Best",
        ]
        for i, name in enumerate(CLASSIFIERS)
    ]
    yield Table(
        f"{head}: five classifiers",
        f"The mean AUC (and its standard deviation) over {count} rounds of five folds by patient. Wilcoxon's "
        "test compares selected features with all. With selected features, Friedman's statistic is "
        f"{ranked.friedman:.2f} ({p_words(ranked.friedman_p)}) and Iman and Davenport's "
        f"{ranked.iman_davenport:.2f} ({p_words(ranked.iman_davenport_p)}). Holm's p is against the best.",
        ["Classifier", "All features", "Selected", "Wilcoxon p", "Mean rank", "Holm p"],
        rows,
    )
    names, selections = feature_names(judged.recipe), [one for _, own in rounds for one in own.selections]
    shares = np.bincount(np.concatenate(selections), minlength=len(names)) / len(selections)
    yield Table(
        f"{head}: correlation feature selection",
        f"The share of the {len(selections)} training folds that selected each feature.",
        ["Feature", "Selected"],
        [[name, Figure(float(share), None)] for name, share in zip(names, shares, strict=True)],
    )


def _operating_points(
    head: str, cases: Cases, lesions: Sequence[Lesion], judged: Judged, own: BoolArray
) -> Table:
    calls = _radiologists_calls(lesions, cases.truth)
    points = operating_points([one.variants for one in compress(judged.scores, own)], calls, cases.truth)
    rows = {f"At {name}": made for name, made in points.items() if not np.isnan(made).any()}
    caption = "Each threshold was set inside the training fold, so the specificity reached may miss its aim."
    if len(calls):
        rows[f"Mean of {len(calls)} radiologist{'s' * (len(calls) > 1)}"] = calls
    else:
        caption += " The third point needs radiologists' yes or no calls, in a feature table or a study."
    return Table(
        f"{head}: operating points",
        caption,
        ["", *comparisons.CALL_MEASURES],
        comparisons.call_rows(cases, rows),
    )


def _radiologists_calls(lesions: Sequence[Lesion], truth: BoolArray) -> FloatArray:
    """(radiologists, lesions), of those who called lesions of both classes."""
    calls: FloatArray = np.full((max(len(lesion.calls) for lesion in lesions), len(lesions)), np.nan)
    for column, lesion in enumerate(lesions):
        calls[: len(lesion.calls), column] = np.array(lesion.calls, float)
    made = ~np.isnan(calls)
    return calls[made[:, truth].any(axis=1) & made[:, ~truth].any(axis=1)]


def _choices(judged: Judged) -> Table:
    names = feature_names(judged.recipe)

    def choice(own: Weights) -> str:
        return f"{TITLES[CLASSIFIERS[own['best'][0]]]} on {', '.join(names[i] for i in own['selected'])}"

    rows: list[list[Cell]] = [
        [str(number), *(choice(part(weights, head)) for head in HEADS)]
        for number, weights in enumerate(judged.trained, 1)
    ]
    caption = (
        "Each fold chose by a cross-validation of its own training patients, and not from the tables above."
    )
    return Table("The classifiers in the model", caption, ["Fold", *HEADS], rows)
