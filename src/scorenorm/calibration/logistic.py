"""Logistic regression from several inputs to log-likelihood ratios."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Matrix, Vector

MOST_TRIALS = 50_000  # of each class; more would hardly move so few weights


def subsample(trials: NDArray[Any]) -> NDArray[Any]:
    """At most `MOST_TRIALS`. Evenly spaced ones could fall in step with the list's layout."""
    return trials if len(trials) <= MOST_TRIALS else trials[_kept_of(len(trials))]


@lru_cache(32)  # every row of a run has the same folds
def _kept_of(count: int) -> Indices:
    return np.sort(np.random.default_rng(0).choice(count, MOST_TRIALS, replace=False))


def fit_llr(targets: Matrix, nontargets: Matrix, *, ridge: float) -> tuple[Vector, float]:
    """Weights and offset, from two (trials, inputs) tables. Each class weighs as the smaller one.

    `ridge` is the precision of a Gaussian prior on the weights of the standardised inputs.
    """
    from sklearn.linear_model import LogisticRegression  # slow to import; only fitting needs it

    sizes = np.array([len(targets), len(nontargets)])
    labels = np.repeat([1, 0], sizes)
    inputs, weight = np.vstack([targets, nontargets]), (sizes.min() / sizes)[1 - labels]
    mean = np.average(inputs, axis=0, weights=weight)
    spread = np.sqrt(np.average((inputs - mean) ** 2, axis=0, weights=weight))
    spread[spread <= 1e-12 * np.abs(mean)] = np.inf  # constant, but for rounding
    if np.allclose((targets.mean(axis=0) - mean) / spread, 0):
        return np.zeros(len(mean)), 0.0  # already the optimum, which the solver would warn of
    # The weights carry the penalty, whose parameter is renamed in scikit-learn 1.10.
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    model.fit((inputs - mean) / spread, labels, sample_weight=weight / ridge)
    weights = model.coef_[0] / spread
    return weights, float(model.intercept_[0] - weights @ mean)
