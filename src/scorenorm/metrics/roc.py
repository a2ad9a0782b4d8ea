"""Every threshold's errors, from one sort of each class.

A trial is accepted when its score is at least the threshold, so tied scores move together.
"""

import math
from bisect import bisect_left
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Indices, Vector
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
    """The detection cost over that of the better of accepting and rejecting everything."""
    weight = false_alarm_weight(target_prior)
    return np.add(miss, np.multiply(weight, false_alarm)) / min(1, weight)


class Roc:
    def __init__(self, target_scores: ArrayLike, nontarget_scores: ArrayLike) -> None:
        self.targets = np.sort(checked_scores(target_scores, "target"))
        self.nontargets = np.sort(checked_scores(nontarget_scores, "non-target"))

    def errors(self, threshold: ArrayLike) -> tuple[Vector, Vector]:
        """The rates of misses and of false alarms."""
        at = np.asarray(threshold)
        accepted = len(self.nontargets) - self.nontargets.searchsorted(at)
        return (
            self.targets.searchsorted(at) / len(self.targets),
            accepted / len(self.nontargets),
        )

    def eer(self) -> float:
        def mostly_misses(threshold: float) -> bool:
            miss, false_alarm = self.errors(threshold)
            return bool(miss > false_alarm)

        last_before_crossing = max(
            scores[index - 1]
            for scores in (self.targets, self.nontargets)
            if (index := bisect_left(scores, True, key=mostly_misses))
        )
        around = [last_before_crossing, np.nextafter(last_before_crossing, np.inf)]
        return _crossing(*self.errors(around))

    def rocch_eer(self) -> float:
        return _crossing(*self._hull)

    def min_dcf(self, target_prior: float) -> float:
        return float(normalised_cost(*self._hull, target_prior).min())

    def min_cllr(self) -> float:
        """Each edge of the hull is one bin of the best monotone calibration."""
        targets, nontargets = np.diff(self._hull[0]), -np.diff(self._hull[1])
        mixed = (targets > 0) & (nontargets > 0)
        targets, nontargets = targets[mixed], nontargets[mixed]
        both = targets + nontargets
        return (
            float(targets @ np.log2(both / targets) + nontargets @ np.log2(both / nontargets)) / 2
        )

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

    def curve(self) -> tuple[Vector, Vector]:
        """The miss and false-alarm rates wherever the curve may turn, by rising threshold."""
        below = self.nontargets.searchsorted(self.targets)
        through = self.nontargets.searchsorted(self.targets, "right")
        parted = np.flatnonzero((through[1:] > below[:-1]) & (np.diff(self.targets) > 0))
        first, last = np.append(0, parted + 1), np.append(parted, len(below) - 1)
        missed = np.column_stack([first, last + 1]).ravel()
        rejected = np.column_stack([below[first], through[last]]).ravel()
        missed, rejected = self._with_ends(missed, rejected)
        moved = np.diff(missed + rejected, prepend=-1) > 0
        return self._rates(missed[moved], rejected[moved])

    @cached_property
    def _hull(self) -> tuple[Vector, Vector]:
        """The miss and false-alarm rates at the convex hull's vertices, by rising threshold."""
        rejected = self.nontargets.searchsorted(self.targets)
        corners = np.flatnonzero(np.diff(rejected, prepend=0))
        return self._rates(*_convex(*self._with_ends(corners, rejected[corners])))

    def _with_ends(self, missed: Indices, rejected: Indices) -> tuple[Indices, Indices]:
        return np.r_[0, missed, len(self.targets)], np.r_[0, rejected, len(self.nontargets)]

    def _rates(self, missed: Indices, rejected: Indices) -> tuple[Vector, Vector]:
        accepted = len(self.nontargets) - rejected
        return missed / len(self.targets), accepted / len(self.nontargets)


def _crossing(miss: Vector, false_alarm: Vector) -> float:
    return float(np.interp(0, miss - false_alarm, miss))


def _convex(y: Indices, x: Indices) -> tuple[Indices, Indices]:
    """The lower convex hull of a rising chain, in exact integers and linear time."""
    while True:  # whole-array passes, for as long as each drops a good share of the points
        rise, run = np.diff(y), np.diff(x)
        turning = np.flatnonzero(np.r_[True, rise[:-1] * run[1:] < rise[1:] * run[:-1], True])
        slowing = len(turning) > 0.8 * len(y)
        y, x = y[turning], x[turning]
        if slowing:
            break
    hull: list[tuple[int, int]] = []
    for y2, x2 in zip(y.tolist(), x.tolist(), strict=True):
        while len(hull) > 1:
            (y0, x0), (y1, x1) = hull[-2:]
            if (y1 - y0) * (x2 - x1) < (y2 - y1) * (x1 - x0):
                break
            hull.pop()
        hull.append((y2, x2))
    vertices = np.array(hull)
    return vertices[:, 0], vertices[:, 1]
