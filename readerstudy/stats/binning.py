"""From a model's continuous scores to PI-RADS bins, by way of the readers' categories and never the truth."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from readerstudy.errors import InputError
from readerstudy.stats.arrays import FloatArray, IntArray
from readerstudy.stats.proportional_odds import fit_proportional_odds

CATEGORIES = np.arange(1, 6)
MIN_LESIONS_TO_FIT = 5
_FLAT_SLOPE = 1e-6
_CURVE = np.linspace(0, 1, 201)


class Outcome(StrEnum):
    REGRESSION = "regression"
    SEPARATED = "separated"
    ONE_CATEGORY = "one_category"
    TOO_FEW = "too_few"
    NOT_RISING = "not_rising"


_FIFTHS = "The range of its output was cut into five equal bins instead."
_SENTENCES = {
    Outcome.REGRESSION: (
        "each bin comes from a proportional-odds regression of the readers' modal category on the output, "
        "fitted with that lesion's patient left out."
    ),
    Outcome.SEPARATED: (
        "the output separates the readers' modal categories perfectly, so a regression has no finite slope. "
        "Bins change midway between neighbouring categories, with each lesion's patient left out."
    ),
    Outcome.ONE_CATEGORY: "every lesion has the same modal category, so every lesion gets that bin.",
    Outcome.TOO_FEW: (
        f"leaving a patient out leaves fewer than {MIN_LESIONS_TO_FIT} rated lesions, too few for a "
        f"regression. {_FIFTHS}"
    ),
    Outcome.NOT_RISING: (
        "the fit failed, as the readers' modal category does not rise with the output, over all lesions or "
        f"with some patient left out. {_FIFTHS}"
    ),
}


@dataclass(frozen=True, eq=False)
class HeadBinning:
    head: str
    outcome: Outcome
    sentence: str
    lesions: IntArray
    """The positions of this head's lesions in the input."""
    curve_raw: FloatArray
    curve_bins: IntArray
    """The rule with no patient left out, over the range of the output, for drawing as steps."""


@dataclass(frozen=True, eq=False)
class Binning:
    """Each array has one value a lesion."""

    raw: FloatArray
    scaled: FloatArray
    """0 to 1 within each head."""
    modal: FloatArray
    """NaN where no reader gave a category."""
    bins: IntArray
    heads: tuple[HeadBinning, ...]


@dataclass(frozen=True)
class _Rule:
    outcome: Outcome
    bins: Callable[[FloatArray], IntArray]

    @property
    def failed(self) -> bool:
        return self.outcome in (Outcome.TOO_FEW, Outcome.NOT_RISING)


def checked_categories(categories: ArrayLike) -> FloatArray:
    """categories: (readers, lesions), with NaN or None where a reader gave none."""
    table = np.asarray(categories, dtype=float)
    if table.ndim != 2:
        raise InputError(
            "Categories must be a table with a row for each reader and a column for each lesion."
        )
    if (stray := table[~np.isin(table, CATEGORIES) & ~np.isnan(table)]).size:
        raise InputError(f"{stray[0]:g} is not a PI-RADS category. Give whole numbers from 1 to 5.")
    return table


def modal_categories(categories: ArrayLike) -> FloatArray:
    """Each lesion's commonest category; of tied ones, that nearest the median, then the higher."""
    table = checked_categories(categories)
    votes = (table[..., None] == CATEGORIES).sum(axis=0)
    rated = votes.any(axis=1)
    modal = np.full(len(votes), np.nan)
    if rated.any():
        distance = np.abs(CATEGORIES - np.nanmedian(table[:, rated], axis=0)[:, None])
        distance[votes[rated] < votes[rated].max(axis=1, keepdims=True)] = np.inf
        modal[rated] = CATEGORIES[::-1][distance[:, ::-1].argmin(axis=1)]
    return modal


def bin_scores(scores: ArrayLike, heads: ArrayLike, patients: ArrayLike, categories: ArrayLike) -> Binning:
    """scores, heads and patients: one a lesion. categories: (readers, lesions), NaN where there is none."""
    raw, head_of, patient_of = np.asarray(scores, dtype=float), np.asarray(heads), np.asarray(patients)
    modal = modal_categories(categories)
    if not raw.shape == head_of.shape == patient_of.shape == modal.shape:
        raise InputError("Scores, heads, patients and categories must cover the same lesions.")
    if not np.isfinite(raw).all():
        raise InputError("A model's score is missing or infinite. Give every lesion a finite score.")

    scaled, bins, summaries = np.empty(len(raw)), np.empty(len(raw), np.intp), []
    for head in np.unique(head_of).tolist():
        own = np.flatnonzero(head_of == head)
        low, span = raw[own].min(), np.ptp(raw[own])
        scaled[own] = (raw[own] - low) / span if span else 0.5
        rule, bins[own] = _bin_head(scaled[own], modal[own], patient_of[own])
        curve = _CURVE if span else np.array([0.5])
        sentence = f"{head} head, {len(own)} lesion{'s' * (len(own) > 1)}: {_SENTENCES[rule.outcome]}"
        summaries.append(HeadBinning(head, rule.outcome, sentence, own, low + span * curve, rule.bins(curve)))
    return Binning(raw, scaled, modal, bins, tuple(summaries))


def _bin_head(scaled: FloatArray, modal: FloatArray, patients: ArrayLike) -> tuple[_Rule, IntArray]:
    """One failed refit fails the head: two unrelated rules side by side could reverse its bins."""
    rated = ~np.isnan(modal)
    patient_of = np.unique(patients, return_inverse=True)[1]
    overall = _rule(scaled[rated], modal[rated].astype(np.intp))
    bins = np.empty(len(scaled), np.intp)
    for patient in range(patient_of.max() + 1):
        own = patient_of == patient
        others = rated & ~own
        rule = _rule(scaled[others], modal[others].astype(np.intp))
        if failure := next((fit for fit in (rule, overall) if fit.failed), None):
            return failure, failure.bins(scaled)
        bins[own] = rule.bins(scaled[own])
    return overall, bins


def _rule(scaled: FloatArray, modal: IntArray) -> _Rule:
    if len(modal) < MIN_LESIONS_TO_FIT:
        return _Rule(Outcome.TOO_FEW, _fifths)
    seen = np.flatnonzero(np.bincount(modal))
    if len(seen) == 1:
        return _Rule(Outcome.ONE_CATEGORY, lambda x: np.full(len(x), seen[0]))

    by_category = [scaled[modal == category] for category in seen]
    lowest, highest = np.transpose([(values.min(), values.max()) for values in by_category])
    if (lowest[:-1] >= highest[1:]).all():
        return _Rule(Outcome.NOT_RISING, _fifths)
    if (highest[:-1] <= lowest[1:]).all():
        midpoints = (highest[:-1] + lowest[1:]) / 2
        return _Rule(Outcome.SEPARATED, lambda x: seen[np.searchsorted(midpoints, x, side="right")])

    fit = fit_proportional_odds(scaled[:, None], modal)
    if fit.slopes[0] < _FLAT_SLOPE:
        return _Rule(Outcome.NOT_RISING, _fifths)
    return _Rule(Outcome.REGRESSION, lambda x: fit.most_probable(x[:, None]))


def _fifths(scaled: FloatArray) -> IntArray:
    return np.minimum(1 + (5 * scaled).astype(np.intp), 5)
