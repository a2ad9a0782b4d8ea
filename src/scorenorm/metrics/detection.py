"""Detection metrics as plain functions of the target and the non-target scores.

Rates are fractions. A trial is accepted when its score is at least the threshold. An empty class
or a score that is not finite raises a `ScorenormError`.
"""

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Vector
from scorenorm.errors import warn
from scorenorm.metrics.roc import Roc, checked_scores, false_alarm_weight, normalised_cost

FLIPPED = "the sign may be flipped. Targets must score higher, so negate distances."


def eer(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> float:
    """The equal error rate, interpolated between the two operating points around the crossing.

    >>> eer([1, 3], [0, 2])
    0.5
    """
    rate = Roc(target_scores, nontarget_scores).eer()
    warn_if_flipped(rate)
    return rate


def warn_if_flipped(equal_error_rate: float) -> None:
    if equal_error_rate > 0.5 + 1e-12:
        warn(f"An EER of {100 * equal_error_rate:.1f} % is worse than chance: {FLIPPED}")


def rocch_eer(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> float:
    """The equal error rate of the ROC's convex hull, which is at most `eer` and at most 1/2."""
    return Roc(target_scores, nontarget_scores).rocch_eer()


def min_dcf(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, *, target_prior: float = 0.01
) -> float:
    """The least detection cost of any threshold, with unit costs, normalised to at most 1."""
    return Roc(target_scores, nontarget_scores).min_dcf(target_prior)


def actual_dcf(
    target_llrs: ArrayLike, nontarget_llrs: ArrayLike, *, target_prior: float = 0.01
) -> float:
    """The normalised detection cost of natural log-likelihood ratios at the Bayes threshold."""
    threshold = np.log(false_alarm_weight(target_prior))
    miss = np.mean(checked_scores(target_llrs, "target") < threshold)
    false_alarm = np.mean(checked_scores(nontarget_llrs, "non-target") >= threshold)
    return float(normalised_cost(miss, false_alarm, target_prior))


def cllr(target_llrs: ArrayLike, nontarget_llrs: ArrayLike) -> float:
    """The cost of natural log-likelihood ratios in bits: 0 is perfect, and all zeros cost 1."""
    of_targets = np.logaddexp(0, -checked_scores(target_llrs, "target")).mean()
    of_nontargets = np.logaddexp(0, checked_scores(nontarget_llrs, "non-target")).mean()
    return float((of_targets + of_nontargets) / np.log(4))


def min_cllr(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> float:
    """`cllr` after the best monotone calibration of these very scores."""
    return Roc(target_scores, nontarget_scores).min_cllr()


def miss_rate_at(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, *, false_alarm_rate: float = 0.01
) -> float:
    """The least miss rate of any threshold that gives at most `false_alarm_rate`."""
    return Roc(target_scores, nontarget_scores).miss_rate_at(false_alarm_rate)


def det_curve(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> tuple[Vector, Vector]:
    """False-alarm rates from 1 to 0, and the miss rate at each: the corners of the curve."""
    miss, false_alarm = Roc(target_scores, nontarget_scores).curve()
    return false_alarm, miss


def dir_curve(
    identified_scores: ArrayLike, unknown_scores: ArrayLike, *, misidentified: int = 0
) -> tuple[Vector, Vector]:
    """False-positive rates from 1 to 0, and the detection and identification rate at each.

    That rate is the share of all enrolled speakers' tests that have the right winner and are
    accepted. `misidentified` counts those with the wrong winner.
    """
    identified = np.size(identified_scores)
    if misidentified and not identified:
        return np.array([1.0, 0.0]), np.zeros(2)
    false_positive, miss = det_curve(identified_scores, unknown_scores)
    return false_positive, (1 - miss) * identified / (identified + misidentified)
