"""Every threshold's errors, from one sort of each class.

A trial is accepted when its score is at least the threshold, so tied scores move together.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Vector
from scorenorm.errors import ScorenormError


def checked_scores(scores: ArrayLike, kind: str) -> Vector:
    values = np.asarray(scores, dtype=np.float64).ravel()
    if not len(values):
        raise ScorenormError(
            f"there are no {kind} trials, so no error rate exists. Check the trials' labels."
        )
    if bad := len(values) - np.count_nonzero(np.isfinite(values)):
        raise ScorenormError(f"{bad:,} {kind} scores are NaN or infinite. Score them again.")
    return values


def false_alarm_weight(target_prior: float) -> float:
    """What a false-alarm rate costs where a miss rate costs 1."""
    if not 0 < target_prior < 1:
        raise ScorenormError(f"the target prior is {target_prior}. Give one between 0 and 1.")
    return (1 - target_prior) / target_prior


def normalised_cost(miss: ArrayLike, false_alarm: ArrayLike, target_prior: float) -> Vector:
    """The detection cost, divided by that of accepting or rejecting everything, if less."""
    weight = false_alarm_weight(target_prior)
    return np.add(miss, np.multiply(weight, false_alarm)) / min(1, weight)


class Roc:
    def __init__(self, target_scores: ArrayLike, nontarget_scores: ArrayLike) -> None:
        self.targets = np.sort(checked_scores(target_scores, "target"))
        self.nontargets = np.sort(checked_scores(nontarget_scores, "non-target"))

    def eer(self) -> float:
        return _crossing(*self.curve)

    def rocch_eer(self) -> float:
        return _crossing(*self._hull)

    def min_dcf(self, target_prior: float) -> float:
        return float(normalised_cost(*self.curve, target_prior).min())

    def min_cllr(self) -> float:
        return self.min_cross_entropy(0.5)

    def min_cross_entropy(self, target_prior: float) -> float:
        """In bits, after the best monotone calibration."""
        from scipy.special import rel_entr

        shares = np.abs(np.diff(self._hull)) * [[target_prior], [1 - target_prior]]
        return abs(float(rel_entr(shares, shares.sum(axis=0)).sum())) / math.log(2)

    def miss_rate_at(self, false_alarm_rate: float) -> float:
        if not 0 <= false_alarm_rate <= 1:
            raise ScorenormError(
                f"the false-alarm rate is {false_alarm_rate}. Give a fraction, as 0.01 for 1 %."
            )
        count = len(self.nontargets)
        allowed = math.floor(false_alarm_rate * count + 1e-6)  # 0.29 * 100 falls short of 29
        if allowed == count:
            return 0.0
        highest_rejected = self.nontargets[count - allowed - 1]
        return float(self.targets.searchsorted(highest_rejected, "right") / len(self.targets))

    @cached_property
    def curve(self) -> tuple[Vector, Vector]:
        """The miss and false-alarm rates wherever the curve may turn, by rising threshold."""
        count, below = len(self.nontargets), self.nontargets.searchsorted(self.targets)
        through, tied = below.copy(), self.nontargets.take(below, mode="clip") == self.targets
        through[tied] = self.nontargets.searchsorted(self.targets[tied], "right")
        parted = np.flatnonzero((through[1:] > below[:-1]) & (np.diff(self.targets) > 0))
        first, last = np.append(0, parted + 1), np.append(parted, len(below) - 1)
        missed = np.r_[0, np.column_stack([first, last + 1]).ravel(), len(self.targets)]
        rejected = np.r_[0, np.column_stack([below[first], through[last]]).ravel(), count]
        moved = np.diff(missed + rejected, prepend=-1) > 0
        return missed[moved] / len(self.targets), (count - rejected[moved]) / count

    @cached_property
    def _hull(self) -> tuple[Vector, Vector]:
        """The curve's convex hull, whose edges are the bins of the best monotone calibration."""
        from scipy.optimize import isotonic_regression  # slow to import

        miss, false_alarm = self.curve
        targets, trials = np.diff(miss), np.diff(miss - false_alarm)
        vertices = isotonic_regression(targets / trials, weights=trials).blocks
        return miss[vertices], false_alarm[vertices]


def _crossing(miss: Vector, false_alarm: Vector) -> float:
    return float(np.interp(0, miss - false_alarm, miss))
