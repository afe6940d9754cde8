"""A result as flat tables at full precision, for CSV files and the sheets of a workbook."""

from collections.abc import Iterable, Iterator, Sequence

from readerstudy.apps.analysis.models import Analysis
from readerstudy.stats import Analysis as RocResult
from readerstudy.stats import FrocAnalysis
from readerstudy.stats.results import Comparison, Estimate, Inference, Interval
from readerstudy.tables.writer import Cell

Sheet = list[Sequence[Cell]]

_SCOPE = ("stratum", "metric", "method")
_ESTIMATE = ("name", "readers", "estimate", "se", "df", "ci_low", "ci_high", "note")
_COMPARISON = ("a", "b", "difference", "se", "df", "ci_low", "ci_high", "p", "p_holm", "primary", "note")


def result_sheets(analysis: Analysis) -> dict[str, Sheet]:
    result = analysis.result
    estimates: Sheet = [(*_SCOPE, *_ESTIMATE)]
    comparisons: Sheet = [(*_SCOPE, *_COMPARISON)]
    by_lesion = analysis.lesion_result
    for scope, note, found, compared in (*_scopes(result), *(_scopes(by_lesion) if by_lesion else ())):
        estimates += [(*scope, *_estimate(one, note)) for one in found]
        comparisons += [(*scope, *_comparison(one, note)) for one in compared]
    sheets = {"about": _about(analysis), "estimates": estimates, "comparisons": comparisons}
    sheets |= _froc_sheets(result) if isinstance(result, FrocAnalysis) else _roc_sheets(result)
    if by_lesion:
        sheets["readers_by_lesion"] = _froc_sheets(by_lesion)["readers"]
    points = ((curve.name, x, y) for curve in result.curves for x, y in zip(curve.x, curve.y, strict=True))
    axes = ("false_positives_a_case", "lesions_found") if analysis.is_free_response else ("fpr", "tpr")
    sheets["curves"] = [("name", *axes), *points]
    return {
        name: marked(rows, exploratory=analysis.is_exploratory, simulated=analysis.simulation_notice)
        for name, rows in sheets.items()
        if len(rows) > 1
    }


def marked(rows: Iterable[Sequence[Cell]], **facts: object) -> Sheet:
    """With a last column for each fact that holds, since a table may travel without its notes."""
    header, *body = rows
    names = [name for name, holds in facts.items() if holds]
    marks = [True] * len(names)
    return [(*header, *names), *((*row, *marks) for row in body)]


def _about(analysis: Analysis) -> Sheet:
    result = analysis.result
    settings = [
        (name, None if value is None else str(value)) for name, value in sorted(analysis.settings.items())
    ]
    notes = filter(None, (analysis.simulation_notice, *result.notes, *analysis.notes))
    return [
        ("item", "value"),
        ("finding", result.sentence),
        *(("note", note) for note in notes),
        *vars(result.counts).items(),
        *settings,
        ("snapshot", analysis.snapshot_digest),
        ("software", f"ReaderStudy {analysis.software_version}"),
        ("finished", f"{analysis.finished_at:%Y-%m-%d %H:%M %Z}"),
    ]


def _scopes(
    result: RocResult | FrocAnalysis,
) -> Iterator[tuple[tuple[str, str, str], str, Sequence[Estimate], Sequence[Comparison]]]:
    metric = result.cross_check.metric
    yield ("overall", metric, result.method), "", result.estimates, result.comparisons
    further: list[tuple[str, Inference]] = [(metric, result.cross_check)]
    if isinstance(result, RocResult):
        for stratum in result.strata:
            yield (stratum.name, metric, result.method), stratum.note, stratum.estimates, stratum.comparisons
        for at in result.thresholds:
            measures = (at.sensitivity, at.specificity, at.ppv, at.npv)
            further += [(f"{measure.metric} at {at.threshold:g} or more", measure) for measure in measures]
    for name, found in further:
        yield ("overall", name, found.method), "", found.estimates, found.comparisons


def _limits(ci: Interval | None) -> tuple[Cell, Cell]:
    return ci or (None, None)


def _estimate(one: Estimate, note: str) -> Sequence[Cell]:
    return (
        one.name,
        len(one.readers),
        one.estimate,
        one.se,
        one.df,
        *_limits(one.ci),
        f"{note} {one.note}".strip(),
    )


def _comparison(one: Comparison, note: str) -> Sequence[Cell]:
    tests = (one.p, one.p_holm, one.primary, f"{note} {one.note}".strip())
    return one.a, one.b, one.difference, one.se, one.df, *_limits(one.ci), *tests


def _roc_sheets(result: RocResult) -> dict[str, Sheet]:
    points = [
        (point.name, point.rule, point.threshold, name, one.estimate, *_limits(one.ci))
        for point in result.operating_points
        for name in ("sensitivity", "specificity", "ppv", "npv")
        if (one := getattr(point, name))
    ]
    agreement: Sheet = [("modality", "measure", "readers", "estimate", "ci_low", "ci_high")]
    for found in result.agreement:
        agreement.append((found.modality, "Fleiss's kappa", "all", found.fleiss, None, None))
        agreement += [(found.modality, icc.name, "all", icc.estimate, *_limits(icc.ci)) for icc in found.icc]
        agreement += [
            (
                found.modality,
                f"Cohen's kappa, {weights}",
                f"{pair.a} and {pair.b}",
                getattr(pair, weights),
                None,
                None,
            )
            for pair in found.cohen
            for weights in ("unweighted", "linear", "quadratic")
        ]
    return {
        "readers": [
            ("reader", "modality", "group", "cases", "auc", "se", "ci_low", "ci_high", "note"),
            *(
                (r.reader, r.modality, r.group, r.cases, r.estimate, r.se, *_limits(r.ci), r.note)
                for r in result.readers
            ),
        ],
        "reader_tests": [
            ("reader", *_COMPARISON),
            *((own.reader, *_comparison(own.comparison, "")) for own in result.reader_comparisons),
        ],
        "operating_points": [
            ("name", "rule", "threshold", "measure", "estimate", "ci_low", "ci_high"),
            *points,
        ],
        "agreement": agreement,
    }


def _froc_sheets(result: FrocAnalysis) -> dict[str, Sheet]:
    names = ("reader", "modality", "wafroc", "afroc", "wafroc1", "highest_mark_auc", "lesions_marked")
    return {"readers": [names, *([getattr(reader, name) for name in names] for reader in result.readers)]}
