"""Logistic regression from scores to log-likelihood ratios.

Importing scikit-learn would take longer than all else that a run's evaluation does.
"""

from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector

MOST_TRIALS = 50_000  # of each class; more would hardly move so few weights


class Linear(NamedTuple):
    weights: Vector
    offset: float


def thinned(trials: Indices) -> Indices:
    """At most `MOST_TRIALS`. Evenly spaced ones could fall in step with the list's layout."""
    if len(trials) <= MOST_TRIALS:
        return trials
    return np.sort(np.random.default_rng(0).choice(trials, MOST_TRIALS, replace=False))


def fit_llr(targets: Matrix, nontargets: Matrix, *, ridge: float) -> Linear:
    """Both are (trials, features). Each class weighs as much as the smaller one has trials.

    `ridge` is the precision of a Gaussian prior on the standardised features' weights.
    """
    sizes = np.array([len(targets), len(nontargets)])
    features, sign = np.vstack([targets, nontargets]), np.repeat([1.0, -1.0], sizes)
    weight = np.repeat(sizes.min() / sizes, sizes)
    mean = np.average(features, axis=0, weights=weight)
    spread = np.sqrt(np.average((features - mean) ** 2, axis=0, weights=weight))
    spread[spread <= 1e-12 * np.abs(mean)] = np.inf  # constant, but for rounding
    signed = np.column_stack([(features - mean) / spread, np.ones(len(sign))]) * sign[:, None]
    penalty = np.append(np.full(len(mean), ridge), 1e-9)

    def loss(at: Vector) -> float:
        return float(weight @ np.logaddexp(0, -(signed @ at)) + penalty @ at**2 / 2)

    fitted = np.zeros(len(penalty))
    least = loss(fitted)
    for _ in range(100):  # Newton's method, with steps halved until they help
        wrong = (1 - np.tanh(signed @ fitted / 2)) / 2
        slope = (weight * wrong) @ signed - penalty * fitted
        curvature = (signed.T * (weight * wrong * (1 - wrong))) @ signed + np.diag(penalty)
        step = np.linalg.solve(curvature, slope)
        if slope @ step < 1e-10 * least:
            break
        while (lower := loss(fitted + step)) > least:
            step /= 2
        fitted, least = fitted + step, lower
    weights = fitted[:-1] / spread
    return Linear(weights, float(fitted[-1] - weights @ mean))
