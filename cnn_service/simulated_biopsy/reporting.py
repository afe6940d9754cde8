"""The classifiers against each other, and against the PI-RADS-only and shape-only controls."""

from itertools import combinations

from cnn_service import comparisons
from cnn_service.evaluation import POSITIVE_FROM, Cases
from cnn_service.learners import TITLES
from cnn_service.report import Cell, Report, Table
from cnn_service.simulated_biopsy import CLASSIFIERS, FEWEST_REPEATED, PIRADS_ONLY, SHAPE_ONLY, variant
from cnn_service.system import Judged
from readerstudy.radiomics.features import FEATURE_NAMES

_CONTROLS = (PIRADS_ONLY, SHAPE_ONLY)
_DELONG = (
    "Intervals and p-values are DeLong's, with a patient's tracks as one cluster. The p-values are corrected "
    "over the table by Holm's method, and need ten patients in each class."
)


def report(judged: Judged) -> Report:
    cases = Cases.of(judged.lesions, judged.labels)
    selection = [_selection(judged)] if judged.trained else []
    if not comparisons.can_show(cases):
        return Report(selection, [], [comparisons.FEW_PATIENTS])
    chosen = {TITLES[name]: judged.column(name) for name in CLASSIFIERS.values()}
    columns = chosen | {name: judged.column(name) for name in _CONTROLS}
    pairs = [pair for pair in combinations(columns, 2) if pair != _CONTROLS]
    aucs, differences = comparisons.delong(cases, columns, pairs)
    calls = {name: (scores >= POSITIVE_FROM) * 1.0 for name, scores in columns.items()}
    tables = [
        Table(
            "The classifiers and the controls",
            "Each classifier has the report's PI-RADS and as many features as cross-validated LARS chose. A "
            "track is called positive from a probability of 0.5, or from PI-RADS 4.",
            ["", "AUC", *comparisons.CALL_MEASURES],
            [[name, aucs[str(name)], *measures] for name, *measures in comparisons.call_rows(cases, calls)],
        ),
        Table(
            "Differences in AUC",
            _DELONG,
            ["", "Difference"],
            [[f"{a} \N{MINUS SIGN} {b}", differences[a, b]] for a, b in pairs],
        ),
        _by_count(judged, cases),
    ]
    return Report([*tables, *selection], [comparisons.roc_plot("ROC", cases, columns)])


def _by_count(judged: Judged, cases: Cases) -> Table:
    counts = range(1, judged.recipe.settings["most_features"] + 1)
    names = [variant(classifier, count) for classifier in CLASSIFIERS.values() for count in counts]
    columns = {name: judged.column(name) for name in (*names, *_CONTROLS)}
    aucs, differences = comparisons.delong(cases, columns, [(a, b) for a in names for b in _CONTROLS])
    return Table(
        "PI-RADS and the first k features",
        f"The best row here was picked with hindsight, so its AUC is too high. {_DELONG}",
        ["", "AUC", *(f"Minus {name}" for name in _CONTROLS)],
        [[name, aucs[name], *(differences[name, control] for control in _CONTROLS)] for name in names],
    )


def _selection(judged: Judged) -> Table:
    rows: list[list[Cell]] = []
    for number, weights in enumerate(judged.trained, 1):
        repeated, chosen = weights["repeated"][0], weights["order"][: weights["count"][0]]
        passed = f"{weights['stable'][0]} of {len(FEATURE_NAMES)}, on {repeated} tracks"
        features = ", ".join(FEATURE_NAMES[index].removeprefix("original_") for index in chosen)
        rows.append([str(number), passed if repeated >= FEWEST_REPEATED else "Skipped", features])
    caption = "Each fold filtered and selected on its own training patients."
    return Table(
        "The features in the model", caption, ["Fold", "ICC over 0.75", "Chosen by LARS, in order"], rows
    )
