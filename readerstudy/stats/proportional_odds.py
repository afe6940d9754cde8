"""Proportional-odds regression (McCullagh 1980): logit P(Y <= k) = threshold_k - x . slopes.

Newton's method on exact derivatives, because binning refits once for every patient.
"""

from dataclasses import dataclass

import numpy as np

from readerstudy.stats.arrays import FloatArray, IntArray

_MAX_STEPS, _MAX_HALVINGS = 200, 40
_CONVERGED = 1e-11
# Keeps the information matrix invertible where a threshold lies in a wide gap between categories.
_RIDGE = 1e-12


@dataclass(frozen=True, eq=False)
class ProportionalOdds:
    categories: IntArray
    """Those that were observed, rising."""
    thresholds: FloatArray
    slopes: FloatArray
    log_likelihood: float

    def most_probable(self, x: FloatArray) -> IntArray:
        """x: (cases, predictors)."""
        at_most = _logistic(self.thresholds - (x @ self.slopes)[:, None])
        return self.categories[np.diff(at_most, prepend=0, append=1).argmax(axis=1)]


def fit_proportional_odds(x: FloatArray, y: IntArray) -> ProportionalOdds:
    """Maximum likelihood. x: (cases, predictors). It needs two categories that x does not separate."""
    categories, rank, counts = np.unique(y, return_inverse=True, return_counts=True)
    cuts = len(categories) - 1
    # A case's probability is logistic(upper) * logistic(-lower) * (1 - exp(lower - upper)): two binary
    # logistic terms, stacked in `design`, and a term in the width of its category alone.
    threshold = np.eye(cuts, cuts + x.shape[1])
    predictor = np.hstack([np.zeros((len(x), cuts)), x])
    below_top, above_bottom = rank < cuts, rank > 0
    upper = threshold[rank[below_top]] - predictor[below_top]
    lower = threshold[rank[above_bottom] - 1] - predictor[above_bottom]
    design = np.vstack([upper, -lower])
    widths, inner_counts = np.diff(threshold, axis=0), counts[1:-1]

    def log_likelihood(parameters: FloatArray) -> float:
        width, linear = widths @ parameters, design @ parameters
        if (width <= 0).any():
            return -np.inf
        binary = np.minimum(linear, 0) - np.log1p(np.exp(-np.abs(linear)))
        return float(binary.sum() + inner_counts @ np.log(-np.expm1(-width)))

    def newton_step(parameters: FloatArray) -> tuple[FloatArray, float]:
        miss, width = _logistic(-(design @ parameters)), widths @ parameters
        odds = np.exp(-width) / -np.expm1(-width)
        gradient = miss @ design + (inner_counts * odds) @ widths
        information = (design.T * (miss * (1 - miss))) @ design
        information += (widths.T * (inner_counts * odds * (1 + odds))) @ widths
        step = np.linalg.solve(information + _RIDGE * np.eye(len(gradient)), gradient)
        return step, float(step @ gradient)

    at_most = np.cumsum(counts[:-1])
    parameters = np.concatenate([np.log(at_most / (len(y) - at_most)), np.zeros(x.shape[1])])
    best = log_likelihood(parameters)
    for _ in range(_MAX_STEPS):
        step, expected_gain = newton_step(parameters)
        if expected_gain < _CONVERGED:
            break
        for _ in range(_MAX_HALVINGS):
            if (reached := log_likelihood(parameters + step)) > best:
                break
            step /= 2
        else:
            break
        parameters, best = parameters + step, reached
    return ProportionalOdds(categories, parameters[:cuts], parameters[cuts:], best)


def _logistic(value: FloatArray) -> FloatArray:
    return 0.5 + 0.5 * np.tanh(value / 2)
