"""Results as text for a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from readerstudy.stats import Analysis, FrocAnalysis, PowerPlan
from readerstudy.stats.results import Agreement, Comparison, Estimate, Icc, Inference, Stratum
from readerstudy.stats.wording import confidence_level, format_interval, format_p


def as_text(result: Analysis | FrocAnalysis | PowerPlan, full: bool) -> str:
    blocks = [result.sentence, "\n".join(f"Note: {note}" for note in result.notes)]
    if isinstance(result, PowerPlan):
        rows = [
            (str(size.readers), str(size.patients or "out of reach"), f"{size.power:.0%}")
            for size in result.sizes
        ]
        blocks.append(_table(("Readers", "Patients needed", "Power"), rows))
    else:
        blocks += _analysis(result, full)
    text = "\n\n".join(filter(None, blocks))
    # Labels come from a file, and a terminal would obey the control characters in them.
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def _analysis(result: Analysis | FrocAnalysis, full: bool) -> Iterator[str]:
    ci, counts, check = f"{confidence_level(result.settings.alpha)} CI", result.counts, result.cross_check
    cases = f"{counts.diseased_cases} diseased and {counts.healthy_cases} healthy cases"
    yield f"{cases} of {counts.patients} patients."
    for title, found in (("Method", result), ("Cross-check", check)):
        yield f"{title}: {found.method}"
        yield from _tables(check.metric, found, ci)
        if (test := found.overall_test) and test.df1 > 1:
            yield f"All modalities equal: F = {test.f:.2f}, p {format_p(test.p)}"
    if isinstance(result, FrocAnalysis):
        titles = ("Reader", "Modality", "wAFROC", "AFROC", "wAFROC1", "Highest-mark AUC", "Lesions marked")
        figures = [
            (r, (r.wafroc, r.afroc, r.wafroc1, r.highest_mark_auc, r.lesions_marked)) for r in result.readers
        ]
        yield _table(titles, [(r.reader, r.modality, *map(_number, values)) for r, values in figures if full])
        return
    for stratum in result.strata:
        yield f"Stratum {stratum.name}. {stratum.note}".strip()
        yield from _tables("AUC", stratum, ci)
    yield from _operating_points(result, ci, full)
    yield from _agreement(result.agreement, full)
    if full:
        rows = [
            (r.reader, r.modality, _number(r.estimate), format_interval(r.ci), r.note) for r in result.readers
        ]
        yield _table(("Reader", "Modality", "AUC", f"DeLong {ci}", ""), rows)
        tests = [(own.reader, *_comparison(own.comparison)[:5]) for own in result.reader_comparisons]
        yield _table(("Reader", "Comparison", "Difference", "SE", f"DeLong {ci}", "p"), tests)


def _tables(metric: str, found: Analysis | FrocAnalysis | Inference | Stratum, ci: str) -> Iterator[str]:
    rows = [
        (e.name, str(len(e.readers)), _number(e.estimate), format_interval(e.ci), e.note)
        for e in found.estimates
    ]
    yield _table(("Estimate", "Readers", metric, ci, ""), rows)
    yield _table(
        ("Comparison", "Difference", "SE", ci, "p", "Holm's p", ""), map(_comparison, found.comparisons)
    )


def _comparison(c: Comparison) -> tuple[str, ...]:
    numbers = (f"{c.difference:+.3f}", _number(c.se), format_interval(c.ci), format_p(c.p))
    return (f"{c.a} minus {c.b}", *numbers, "primary" if c.primary else format_p(c.p_holm), c.note)


def _operating_points(result: Analysis, ci: str, full: bool) -> Iterator[str]:
    titles = (f"Sensitivity ({ci})", "Specificity", "PPV", "NPV")
    for at in result.thresholds:
        measures = (at.sensitivity, at.specificity, at.ppv, at.npv)
        named = [{estimate.name: estimate for estimate in measure.estimates} for measure in measures]
        rows = [(name, *(_with_interval(estimates.get(name)) for estimates in named)) for name in named[0]]
        yield _table((f"Score {at.threshold:g} or more", *titles), rows)
        for measure in measures if full else ():
            tests = map(_comparison, measure.comparisons)
            yield _table(
                (f"Comparison of {measure.metric}", "Difference", "SE", ci, "p", "Holm's p", ""), tests
            )
    points = [
        (
            p.name,
            p.rule,
            f"{p.threshold:.4g}",
            *map(_with_interval, (p.sensitivity, p.specificity, p.ppv, p.npv)),
        )
        for p in result.operating_points
    ]
    yield _table(("Algorithm", "Operating point, chosen on these cases", "Threshold", *titles), points)


def _agreement(found: Sequence[Agreement], full: bool) -> Iterator[str]:
    absolute = {one.modality: icc for one in found for icc in one.icc if icc.name == "ICC(A,1)"}
    rows = [
        (one.modality, _number(one.fleiss), _with_interval(absolute.get(one.modality)), one.note)
        for one in found
    ]
    yield _table(("Agreement in", "Fleiss's kappa", "ICC(A,1)", ""), rows)
    if full:
        forms = [(one.modality, icc.name, _with_interval(icc)) for one in found for icc in one.icc]
        yield _table(("Modality", "Form", "ICC"), forms)
        pairs = [
            (one.modality, f"{k.a} and {k.b}", *map(_number, (k.unweighted, k.linear, k.quadratic)))
            for one in found
            for k in one.cohen
        ]
        yield _table(("Modality", "Readers", "Cohen's kappa", "Linear", "Quadratic"), pairs)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _with_interval(found: Estimate | Icc | None) -> str:
    if found is None:
        return ""
    return _number(found.estimate) + (f" ({format_interval(found.ci)})" if found.ci else "")


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty where there are no rows."""
    lines = [titles, *rows]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    text = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return "\n".join(text) if len(lines) > 1 else ""
