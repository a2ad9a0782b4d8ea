"""Detection metrics as plain functions of the target and the non-target scores.

A trial is accepted when its score is at least the threshold. An empty class or a score that is not
finite raises a `ScorenormError`.
"""

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Vector
from scorenorm.errors import warn
from scorenorm.metrics.roc import Roc, checked_scores, false_alarm_weight, normalised_cost

FLIPPED = "the sign may be flipped. Targets must score higher, so negate distances."


def eer(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> float:
    """The equal error rate, interpolated between the two operating points around the crossing.

    Scores are (trials,), and the rate is a fraction. Van Leeuwen and Brümmer, "An Introduction to
    Application-Independent Evaluation of Speaker Recognition Systems", 2007.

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
    """The equal error rate of the ROC's convex hull, which is at most `eer` and at most 1/2.

    Scores are (trials,), and the rate is a fraction. Brümmer and de Villiers, "The BOSARIS Toolkit:
    Theory, Algorithms and Code for Surviving the New DCF", 2013.

    >>> rocch_eer([1, 3], [0, 2])
    0.25
    """
    return Roc(target_scores, nontarget_scores).rocch_eer()


def min_dcf(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, *, target_prior: float = 0.01
) -> float:
    """The least detection cost of any threshold, with unit costs, normalised to at most 1.

    Scores are (trials,). NIST, "NIST 2016 Speaker Recognition Evaluation Plan", 2016.

    >>> min_dcf([1, 3], [0, 2], target_prior=0.5)
    0.5
    """
    return Roc(target_scores, nontarget_scores).min_dcf(target_prior)


def actual_dcf(
    target_llrs: ArrayLike, nontarget_llrs: ArrayLike, *, target_prior: float = 0.01
) -> float:
    """The normalised detection cost of natural log-likelihood ratios at the Bayes threshold.

    Ratios are (trials,). NIST, "NIST 2016 Speaker Recognition Evaluation Plan", 2016.

    >>> actual_dcf([-1, 3], [-2, 2], target_prior=0.5)
    1.0
    """
    threshold = np.log(false_alarm_weight(target_prior))
    miss = np.mean(checked_scores(target_llrs, "target") < threshold)
    false_alarm = np.mean(checked_scores(nontarget_llrs, "non-target") >= threshold)
    return float(normalised_cost(miss, false_alarm, target_prior))


def cllr(target_llrs: ArrayLike, nontarget_llrs: ArrayLike) -> float:
    """The cost of natural log-likelihood ratios in bits: 0 is perfect, and all zeros cost 1.

    Ratios are (trials,). Brümmer and du Preez, "Application-Independent Evaluation of Speaker
    Detection", Computer Speech and Language, 2006.

    >>> cllr([0, 0], [0])
    1.0
    """
    of_targets = _mean_softplus(-checked_scores(target_llrs, "target"))
    of_nontargets = _mean_softplus(checked_scores(nontarget_llrs, "non-target"))
    return float((of_targets + of_nontargets) / np.log(4))


def _mean_softplus(values: Vector) -> float:
    """The mean of log(1 + exp(values)), without `np.logaddexp`, which is not vectorised."""
    tails = np.abs(values)
    for step in np.negative, np.exp, np.log1p:
        step(tails, out=tails)
    return float(tails.mean() + np.maximum(values, 0, out=tails).mean())


def min_cllr(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> float:
    """`cllr`, in bits, after the best monotone calibration of these very scores.

    Scores are (trials,). Brümmer and du Preez, "Application-Independent Evaluation of Speaker
    Detection", Computer Speech and Language, 2006.

    >>> min_cllr([1, 3], [0, 2])
    0.5
    """
    return Roc(target_scores, nontarget_scores).min_cllr()


def miss_rate_at(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, *, false_alarm_rate: float = 0.01
) -> float:
    """The least miss rate of any threshold that gives at most `false_alarm_rate`.

    Scores are (trials,), and rates are fractions. This is a point of `det_curve`, not interpolated.

    >>> miss_rate_at([1, 3], [0, 2], false_alarm_rate=0.25)
    0.5
    """
    return Roc(target_scores, nontarget_scores).miss_rate_at(false_alarm_rate)


def det_curve(target_scores: ArrayLike, nontarget_scores: ArrayLike) -> tuple[Vector, Vector]:
    """False-alarm rates from 1 to 0, and the miss rate at each: the corners of the curve.

    Scores are (trials,), and rates are (corners,) fractions. Martin et al., "The DET Curve in
    Assessment of Detection Task Performance", Eurospeech, 1997.

    >>> det_curve([2, 3], [0, 1])
    (array([1., 0., 0.]), array([0., 0., 1.]))
    """
    miss, false_alarm = Roc(target_scores, nontarget_scores).curve
    return false_alarm, miss


def dir_curve(
    identified_scores: ArrayLike, unknown_scores: ArrayLike, *, misidentified: int = 0
) -> tuple[Vector, Vector]:
    """False-positive rates from 1 to 0, and the detection and identification rate at each.

    That rate is the share of all enrolled speakers' tests that have the right winner and are
    accepted. `misidentified` counts those with the wrong winner. Scores are (tests,), and rates
    are (corners,) fractions. Phillips, Grother and Micheals, "Evaluation Methods in Face
    Recognition", Handbook of Face Recognition, 2011.

    >>> dir_curve([2, 3, 4], [0, 1], misidentified=1)
    (array([1., 0., 0.]), array([0.75, 0.75, 0.  ]))
    """
    identified = np.size(identified_scores)
    if misidentified and not identified:
        return np.array([1.0, 0.0]), np.zeros(2)
    false_positive, miss = det_curve(identified_scores, unknown_scores)
    return false_positive, (1 - miss) * identified / (identified + misidentified)
