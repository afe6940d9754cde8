"""Results in plain words, and numbers as every page and command prints them."""

from readerstudy.stats.panels import ALL_READERS, UNAIDED, Panel
from readerstudy.stats.ratings import Counts
from readerstudy.stats.results import Comparison, Estimate, Inference, Interval
from readerstudy.stats.settings import Settings

PATIENTS_TO_TEST = 10
SIMULATED = "Simulated data."


def format_interval(ci: Interval | None) -> str:
    return "" if ci is None else f"{ci[0]:.3f} to {ci[1]:.3f}"


def format_p(p: float | None) -> str:
    return "" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def confidence_level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def sentence(found: Inference, settings: Settings) -> str:
    """What the primary comparison shows or, where there is none, what the first estimate is."""
    estimates = {estimate.name: estimate for estimate in found.estimates}
    level = confidence_level(settings.alpha)
    if not found.comparisons:
        only = found.estimates[0]
        interval = f" ({level} CI {format_interval(only.ci)})" if only.ci else ""
        who = ALL_READERS if only.name == only.modality == UNAIDED else called(only)
        return f"The {found.metric} of {who} was {only.estimate:.3f}{interval}. {only.note}".strip()
    primary = found.comparisons[0]
    a, b = estimates[primary.a], estimates[primary.b]
    facts = (
        f"The {found.metric} was {a.estimate:.3f} for {called(a)} and {b.estimate:.3f} for {called(b)}, "
        f"a difference of {primary.difference:+.3f}"
    )
    if primary.p is None:
        return f"{facts}. {primary.note}"
    sides = "" if settings.alternative == "two-sided" else "one-sided "
    p = format_p(primary.p)
    evidence = f"{level} CI {format_interval(primary.ci)}, {sides}p {p if p.startswith('<') else '= ' + p}"
    return f"{facts} ({evidence}). {_verdict(primary, called(a), called(b), settings)} {primary.note}".strip()


def called(estimate: Estimate | Panel) -> str:
    return f"modality {estimate.name}" if estimate.name == estimate.modality else estimate.name


def _verdict(primary: Comparison, a: str, b: str, settings: Settings) -> str:
    if settings.alternative == "two-sided":
        if not primary.significant:
            return "The difference is not statistically significant. That does not show equivalence."
        return (
            f"The difference is statistically significant, in favour of {a if primary.difference > 0 else b}."
        )
    favoured, other = (a, b) if settings.alternative == "greater" else (b, a)
    shown = "is shown" if primary.significant else "is not shown"
    test = f"{shown} at the one-sided level of {settings.alpha / 2:g}."
    if settings.margin:
        return f"Non-inferiority of {favoured} to {other}, with a margin of {settings.margin:g}, {test}"
    return f"Superiority of {favoured} to {other} {test}"


def cross_check_notes(found: Inference, cross_check: Inference) -> list[str]:
    for primary, other in zip(found.comparisons[:1], cross_check.comparisons[:1], strict=True):
        if primary.p is not None and other.p is not None and primary.significant != other.significant:
            return [
                "The cross-check reaches the other verdict on the primary comparison: "
                "the result is borderline."
            ]
    return []


def small_study_notes(counts: Counts) -> list[str]:
    if min(counts.diseased_patients, counts.healthy_patients) >= PATIENTS_TO_TEST:
        return []
    return [
        f"With fewer than {PATIENTS_TO_TEST} patients in a class ({counts.diseased_patients} diseased, "
        f"{counts.healthy_patients} healthy), intervals and p-values are only rough."
    ]
