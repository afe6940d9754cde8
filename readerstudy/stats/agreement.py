"""How far human readers agree, whatever the truth: Cohen's and Fleiss's kappa, and the ICC."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import special

from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray, sum_by
from readerstudy.stats.panels import Panel
from readerstudy.stats.ratings import Ratings
from readerstudy.stats.results import Agreement, Icc, Interval, Kappa

MOST_CATEGORIES = 21


def agreement(ratings: Ratings, panel: Panel, alpha: float) -> Agreement:
    scores = ratings.scores[list(panel.columns)]
    read = ~np.isnan(scores)
    complete = read.all(axis=0)
    categories = np.unique(scores[read])
    cohen: list[Kappa] = []
    notes, fleiss = [], None
    if len(categories) <= MOST_CATEGORIES:
        codes = np.searchsorted(categories, scores)
        for a, b in combinations(range(len(scores)), 2):
            if (both := read[a] & read[b]).any():
                kappas = cohen_kappas(codes[a, both], codes[b, both], categories)
                cohen.append(Kappa(panel.readers[a], panel.readers[b], int(both.sum()), *kappas))
        fleiss = fleiss_kappa(codes, read) if cohen else None
    else:
        notes.append(f"Kappa is for categories, and these scores take over {MOST_CATEGORIES} values.")
    independent = len(np.unique(ratings.patient[complete])) == complete.sum()
    icc = tuple(intraclass_correlations(scores[:, complete], alpha if independent else None))
    if not complete.any():
        notes.append("The ICC needs cases that every reader scored, and there are none.")
    elif complete.sum() < read.any(axis=0).sum():
        notes.append(f"The ICC uses only the {complete.sum()} cases that every reader scored.")
    if not independent:
        notes.append("The ICC has no interval: its formula needs one case a patient.")
    if len(categories) == 1:
        notes.append("Every score is the same, so agreement beyond chance is undefined.")
    return Agreement(panel.modality, int(complete.sum()), tuple(cohen), fleiss, icc, " ".join(notes))


def cohen_kappas(a: IntArray, b: IntArray, categories: FloatArray) -> list[float | None]:
    """Unweighted, linear and quadratic. Weights follow the scores' values, so an unused category counts."""
    size = len(categories)
    observed = np.bincount(a * size + b, minlength=size * size).reshape(size, size) / len(a)
    by_chance = np.outer(observed.sum(axis=1), observed.sum(axis=0))
    distance = np.abs(categories[:, None] - categories)
    return [
        float(1 - (cost * observed).sum() / expected) if (expected := (cost * by_chance).sum()) else None
        for cost in (distance > 0, distance, distance**2)
    ]


def fleiss_kappa(codes: IntArray, read: BoolArray) -> float | None:
    """codes: (readers, cases), each a category's index. Every case with two or more readings counts once."""
    votes = sum_by((codes * read).T, read.T.astype(float), int(codes[read].max()) + 1)
    votes = votes[votes.sum(axis=1) > 1]
    readings = votes.sum(axis=1, keepdims=True)
    observed = (votes * (votes - 1) / (readings * (readings - 1))).sum(axis=1).mean()
    by_chance = ((votes / readings).mean(axis=0) ** 2).sum()
    return float((observed - by_chance) / (1 - by_chance)) if by_chance < 1 else None


def intraclass_correlations(scores: FloatArray, alpha: float | None) -> Iterator[Icc]:
    """McGraw and Wong's (1996) six forms. scores: (readers, cases). No `alpha` means no intervals."""
    k, n = scores.shape
    if n < 2 or np.ptp(scores.mean(axis=0)) == 0:
        return
    centred = (scores - scores.mean()) / scores.std()
    of_cases, of_readers = centred.mean(axis=0), centred.mean(axis=1, keepdims=True)
    cases = k * (of_cases**2).sum() / (n - 1)
    readers = n * (of_readers**2).sum() / (k - 1)
    within = ((centred - of_cases) ** 2).sum() / (n * (k - 1))
    error = ((centred - of_cases - of_readers) ** 2).sum() / ((n - 1) * (k - 1))
    error_df = (n - 1) * (k - 1)

    def form(name: str, noise: float, df: float, bias: float) -> Iterator[Icc]:
        """A limit is the estimate with the cases' mean square scaled by a quantile of F."""
        quantiles = special.fdtri(n - 1, df, [1 - alpha / 2, alpha / 2]) if alpha and df > 0 else []
        scaled = cases / np.array([1, *quantiles])
        single = (scaled - noise) / (scaled + (k - 1) * noise + k * bias)
        with np.errstate(divide="ignore"):
            of_mean = (scaled - noise) / np.maximum(scaled + bias, 0)
        for readers_averaged, values in (("1", single), ("k", of_mean)):
            if np.isfinite(values[0]):
                whole = len(values) > 1 and np.isfinite(values).all()
                ci: Interval | None = (float(values[1]), float(values[2])) if whole else None
                yield Icc(f"ICC({name}{readers_averaged})", float(values[0]), ci)

    yield from form("", within, n * (k - 1), 0)
    bias = (readers - error) / n
    absolute = (cases - error) / (cases + (k - 1) * error + k * bias or np.nan)
    of_bias, of_error = k * absolute * readers, (n * (1 + (k - 1) * absolute) - k * absolute) * error
    uncertainty = of_bias**2 / (k - 1) + of_error**2 / error_df
    if not np.isnan(absolute):
        yield from form("A,", error, (of_bias + of_error) ** 2 / uncertainty if uncertainty else 0, bias)
    yield from form("C,", error, error_df, 0)
