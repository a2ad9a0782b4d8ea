"""Logistic regression from scores to log-likelihood ratios."""

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector

MOST_TRIALS = 50_000  # of each class; more would hardly move so few weights
GROUP = 64  # neighbouring scores that two may stand for
NARROW = 0.04  # of the interquartile range


def subsample(trials: Indices) -> Indices:
    """At most `MOST_TRIALS`. Evenly spaced ones could fall in step with the list's layout."""
    if len(trials) <= MOST_TRIALS:
        return trials
    return np.sort(np.random.default_rng(0).choice(trials, MOST_TRIALS, replace=False))


def fit_llr(targets: Matrix, nontargets: Matrix, *, ridge: float) -> tuple[Vector, float]:
    """Weights and offset, from two (trials, inputs) tables. Each class weighs as the smaller one.

    `ridge` is the precision of a Gaussian prior on the weights of the standardised inputs.
    """
    from sklearn.linear_model import LogisticRegression  # slow to import; only fitting needs it

    sizes = np.array([len(targets), len(nontargets)])
    tables, counts = zip(_condensed(targets), _condensed(nontargets), strict=True)
    labels = np.repeat([1, 0], list(map(len, tables)))
    inputs, weight = np.vstack(tables), np.concatenate(counts) * (sizes.min() / sizes)[1 - labels]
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


def _condensed(table: Matrix) -> tuple[Matrix, Vector]:
    """Fewer rows that give the same fit to about seven digits, and how many each stands for.

    In a long single column, each narrow group of neighbours becomes two with its mean and variance.
    """
    if table.shape[1] > 1 or len(table) < GROUP**2:
        return table, np.ones(len(table))
    scores = np.sort(table[:, 0].astype(np.float64))
    whole, quarter = len(scores) - len(scores) % GROUP, len(scores) // 4
    groups = scores[:whole].reshape(-1, GROUP)
    narrow = groups[:, -1] - groups[:, 0] <= NARROW * (scores[-quarter] - scores[quarter])
    mean, deviation = groups[narrow].mean(axis=1), groups[narrow].std(axis=1)
    kept = np.concatenate([groups[~narrow].ravel(), scores[whole:]])
    rows = np.concatenate([mean - deviation, mean + deviation, kept])
    return rows[:, None], np.repeat([GROUP / 2, 1], [2 * len(mean), len(kept)])
