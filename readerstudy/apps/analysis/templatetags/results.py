"""Numbers as the results page prints them."""

from collections.abc import Iterable, Iterator

from django import template

from readerstudy.stats import wording
from readerstudy.stats.results import AtThreshold, Comparison, Estimate

register = template.Library()
register.filter("interval", wording.format_interval)
register.filter("p_value", wording.format_p)
register.filter("level", wording.confidence_level)


@register.filter
def decimals(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


@register.filter
def signed(value: float) -> str:
    return f"{value:+.3f}"


@register.filter
def percent(value: float) -> str:
    return f"{value:.0%}"


@register.filter
def by_name(at: AtThreshold) -> Iterator[tuple[str, list[Estimate | None]]]:
    """Each estimate's sensitivity, specificity, PPV and NPV."""
    measures = [
        {one.name: one for one in found.estimates}
        for found in (at.sensitivity, at.specificity, at.ppv, at.npv)
    ]
    return ((name, [measure.get(name) for measure in measures]) for name in measures[0])


@register.filter
def footnotes(rows: Iterable[Estimate | Comparison]) -> list[str]:
    """Each note once, since many rows may share it."""
    return list(dict.fromkeys(row.note for row in rows if row.note))


@register.filter
def mark_among(note: str, notes: list[str]) -> int:
    return notes.index(note) + 1
