"""An affine map from scores to natural log-likelihood ratios.

It is the logistic regression of `logistic.fit_llr` with one input. An evaluation fits about a
thousand, and scikit-learn's overhead for each exceeds the arithmetic, so they are solved here.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.calibration.logistic import subsample
from scorenorm.store.fitted import Fitted

RIDGE = 0.1  # only keeps the slope finite where the classes do not overlap
GROUP = 64  # neighbouring scores that two may stand for
NARROW = 0.04  # of the interquartile range
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Calibrator(Fitted):
    slope: float
    offset: float

    @classmethod
    def fit(cls, target_scores: Vector, nontarget_scores: Vector) -> Self:
        return cls.fit_all([(target_scores, nontarget_scores)])[0]

    @classmethod
    def fit_all(cls, classes: Iterable[tuple[Vector, Vector]]) -> list[Self]:
        """One calibrator for each pair of target and non-target scores."""
        problems = [_weighted(*map(subsample, pair)) for pair in classes]
        padded = np.zeros((3, len(problems), max(each.shape[1] for each in problems)))
        for fit, problem in enumerate(problems):
            padded[:, fit, : problem.shape[1]] = problem
        scores, weights, signs = padded
        shares = weights / weights.sum(axis=1, keepdims=True)
        mean = _dot(shares, scores)
        scores -= mean[:, None]
        spread = np.sqrt(_dot(shares, scores**2))
        spread[spread <= 1e-12 * np.abs(mean)] = np.inf  # constant, but for rounding
        slopes, offsets = _newton(scores / spread[:, None], weights, signs).T
        slopes = slopes / spread
        return list(map(cls, slopes.tolist(), (offsets - slopes * mean).tolist()))

    def apply(self, scores: Vector | float) -> Vector:
        return self.slope * np.asarray(scores, np.float64) + self.offset


def _weighted(targets: Vector, nontargets: Vector) -> Matrix:
    """Rows of scores, weights and signs (+1 for a target). Each class weighs as the smaller one."""
    parts, fewest = [], min(len(targets), len(nontargets))
    for sign, given in (1, targets), (-1, nontargets):
        scores, counts = _condensed(np.asarray(given, np.float64))
        parts.append([scores, counts * (fewest / len(given)), np.full(len(scores), sign)])
    return np.hstack(parts)


def _condensed(scores: Vector) -> tuple[Vector, Vector]:
    """Fewer scores that give the same fit to about seven digits, and how many each stands for.

    In a long list, each narrow group of neighbours becomes two scores with its mean and variance.
    """
    if len(scores) < GROUP**2:
        return scores, np.ones(len(scores))
    scores = np.sort(scores)
    whole, quarter = len(scores) - len(scores) % GROUP, len(scores) // 4
    groups = scores[:whole].reshape(-1, GROUP)
    narrow = groups[:, -1] - groups[:, 0] <= NARROW * (scores[-quarter] - scores[quarter])
    merged = groups[narrow]
    mean = merged.sum(axis=1) / GROUP
    merged -= mean[:, None]
    deviation = np.sqrt(_dot(merged, merged) / GROUP)
    fewer = np.concatenate([mean - deviation, mean + deviation, *groups[~narrow], scores[whole:]])
    return fewer, np.where(np.arange(len(fewer)) < 2 * len(mean), GROUP / 2, 1)


def _newton(scores: Matrix, weights: Matrix, signs: Matrix) -> Matrix:
    """Slopes and offsets (fits, 2), from standardised scores. Steps that overshoot are halved."""
    signed = signs * scores
    best, step = np.zeros((2, len(scores), 2))
    least = np.log(2) * weights.sum(axis=1)
    half_gap = _dot(weights, signed) / weights.sum(axis=1)
    step[:, 0] = 2 * half_gap / np.maximum(1 - half_gap**2, 0.2)  # right for two equal Gaussians
    for _ in range(_MOST_STEPS):
        tried = best + step
        slope = tried[:, 0]
        margins = tried[:, :1] * signed + tried[:, 1:] * signs
        tails = np.exp(-np.abs(margins))
        loss = _dot(weights, np.log1p(tails) - np.minimum(margins, 0)) + RIDGE / 2 * slope**2
        larger = 1 / (1 + tails)  # of the two classes' posteriors
        smaller = tails * larger
        errors = weights * np.where(margins > 0, smaller, larger)
        curvature = weights * smaller * larger
        by_slope, by_offset = _dot(errors, signed) - RIDGE * slope, _dot(errors, signs)
        a = _dot(curvature * scores, scores) + RIDGE
        b, c = _dot(curvature, scores), curvature.sum(axis=1)
        newton = np.array([c * by_slope - b * by_offset, a * by_offset - b * by_slope])
        better = loss <= least * (1 + 1e-12)
        best[better], least[better] = tried[better], loss[better]
        step /= 2
        step[better] = (newton[:, better] / (a * c - b * b)[better]).T
        if np.abs(step).max() < 1e-5:  # the error after it is about its square
            break
    return best + step


def _dot(first: Matrix, second: Matrix) -> Vector:
    return np.einsum("ft,ft->f", first, second)
