"""A threshold whose false alarms hold in every pair of conditions, and which rows are safest."""

from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.calibration.threshold import Threshold
from scorenorm.evaluation.pairs import ConditionPairs
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET

TOLERATED = 2  # times the wanted rate
FEWEST_NONTARGETS = 20  # for a pair to be judged
_CLEARLY = 1.645  # standard deviations


class Standing(NamedTuple):
    """How a row fares in the pairs. Arrays hold these fields along one axis."""

    unraised: float  # the threshold for the wanted rate on the run's own trials, pooled
    threshold: float  # the same, unless it had to be raised
    surplus: float  # false alarms beyond the tolerated rate, which chance may excuse
    misses: float  # at `threshold`, misidentified tests included; each stressed run weighs the same


UNRAISED, THRESHOLD, SURPLUS, MISSES = range(len(Standing._fields))


def most_false_alarms(nontargets: Indices, rate: float) -> Vector:
    """How many hold in each pair: twice the wanted rate, or not significantly more than it.

    The binomial test allows for the number of pairs. It takes trials as independent, since a wider
    interval over speakers would excuse more.
    """
    from scipy.special import bdtrik  # slow to import

    judged = nontargets >= FEWEST_NONTARGETS
    level = 1 - 0.025 / max(judged.sum(), 1)
    by_chance = np.ceil(bdtrik(level, np.maximum(nontargets, 1), rate))
    return np.where(judged, np.fmax(TOLERATED * rate * nontargets + 1e-9, by_chance), np.inf)


class SafetyRule:
    """Sets thresholds on the trials that one fit may see: all, or those in the mask `seen`."""

    def __init__(self, pairs: ConditionPairs, rate: float, seen: Mask | bool = True) -> None:
        self._pairs, self._rate = pairs, rate
        nontargets = np.flatnonzero(seen & (pairs.labels == NONTARGET))
        self._nontargets = nontargets[pairs.of_trial[nontargets].argsort(kind="stable")]
        self._totals = pairs.count(nontargets)
        self._starts = np.r_[0, self._totals.cumsum()]
        self._most = most_false_alarms(self._totals, rate)
        enrolled = np.flatnonzero(seen & np.isin(pairs.labels, (TARGET, MISIDENTIFIED)))
        run = np.maximum(pairs.of_trial[enrolled] - pairs.named + 1, 0)
        weights, right = 1 / np.bincount(run)[run], pairs.labels[enrolled] == TARGET
        self._targets, self._weights = enrolled[right], (weights / weights.sum())[right]

    def standing(self, scores: Vector) -> Standing:
        unraised, passed = self._unraised(scores)
        threshold = self.raised(scores, unraised.value, np.flatnonzero(passed > self._most))
        tolerated = TOLERATED * self._rate * self._totals
        surplus = (passed - tolerated)[np.isfinite(self._most)].clip(0).sum()
        misses = 1 - self._weights @ Threshold(threshold).accepts(scores[self._targets])
        return Standing(unraised.value, threshold, float(surplus), float(misses))

    def failing(self, scores: Vector) -> Indices:
        """The pairs in which the unraised threshold does not hold."""
        return np.flatnonzero(self._unraised(scores)[1] > self._most)

    def raised(self, scores: Vector, unraised: float, pairs: Indices) -> float:
        """Brings these pairs to the wanted rate, not just to twice that.

        Otherwise they would fail again on every other set of new speakers.
        """
        trials = (self._nontargets[self._starts[pair] : self._starts[pair + 1]] for pair in pairs)
        needed = (Threshold.fit(scores[own], self._rate).value for own in trials if len(own))
        return max([unraised, *needed])

    def _unraised(self, scores: Vector) -> tuple[Threshold, Indices]:
        """With its false alarms in each pair."""
        nontargets = scores[self._nontargets]
        threshold = Threshold.fit(nontargets[: self._starts[self._pairs.named]], self._rate)
        return threshold, self._pairs.count(self._nontargets[threshold.accepts(nontargets)])


def precedence(standings: Matrix) -> tuple[Matrix, Mask]:
    """Keys for `np.lexsort` over (rows, fields, ...), which outrank the objective.

    Rows that hold unraised come first, and then the others by their misses. Two kinds of row
    only seem to hold: one that chance excuses, though another has clearly fewer false alarms, and
    one that accepts under half as many targets as another does at its raised threshold.
    """
    unraised, threshold, surplus, misses = np.moveaxis(standings, 1, 0)
    holds = threshold == unraised
    holds &= 2 * (1 - misses) >= np.where(holds, 0, 1 - misses).max(axis=0)
    least = np.where(holds, surplus, surplus.max()).min(axis=0)
    waved_through = holds & (surplus - least > _CLEARLY * np.sqrt(surplus + least))
    holds &= ~waved_through
    return np.where(holds, 0, misses.round(10)), ~holds
