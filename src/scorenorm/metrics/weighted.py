"""Error rates under many weightings of the same trials, in one walk down their sorted scores.

A weighting gives each speaker a count, and a trial weighs the product of two counts. Weightings
lie on the fast axis, so each trial costs a few vector instructions for all of them.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.metrics.roc import Roc, false_alarm_weight

Counts = NDArray[np.uint8]  # (speakers, weightings)
EER, MIN_DCF, FR_AT_FA1, MISS_AT_FA = range(4)  # the rows of all metrics
_RUN = 30_000  # this many products of two counts fit in 32 bits


class Scored:
    """One row's scores. Its metrics are fractions, in the order of the constants above."""

    def __init__(
        self, scores: Vector, targets: Indices, nontargets: Indices, prior: float, rate: float
    ) -> None:
        self.roc = roc = Roc(scores[targets], scores[nontargets])
        self.prior, self.rates = prior, np.array([0.01, rate])
        self.metrics = np.array([roc.eer(), roc.min_dcf(prior), *map(roc.miss_rate_at, self.rates)])
        self._scores = scores
        self._ranked: dict[bool, tuple[Indices, Vector]] = {}

    def ranked(self, *, whole: bool) -> tuple[Indices, Vector]:
        """Trials and scores by falling score: all, or as far down as most weightings need."""
        if whole not in self._ranked:
            needed = max(self.metrics[EER], 1 / false_alarm_weight(self.prior), *self.rates)
            depth = int((2 * needed + 0.02) * len(self.roc.nontargets)) + 1000
            partly = not whole and depth < len(self.roc.nontargets)
            floor = self.roc.nontargets[-depth] if partly else -np.inf
            kept = np.flatnonzero(self._scores >= floor)
            order = kept[self._scores[kept].argsort()[::-1]]
            self._ranked[whole] = order, self._scores[order]
        return self._ranked[whole]


class Weightings:
    """Trial t weighs `counts[first[t]] * counts[second[t]]`; -1 stands for a count of 1."""

    def __init__(
        self, counts: Counts, first: Indices, second: Indices, target: Mask, nontarget: Mask
    ) -> None:
        speakers, self.size = counts.shape
        self._counts = np.zeros((speakers + 2, self.size), np.uint8)
        self._counts[:speakers], self._counts[-1] = counts, 1
        # Packed, so that putting a trial in rank order touches one cache line.
        self._trials = np.empty((len(first), 3), np.int32)
        self._trials[:, 0] = np.where(target | nontarget, first, speakers)  # others weigh nothing
        self._trials[:, 1], self._trials[:, 2] = second, target
        self.totals = np.zeros((2, self.size))  # of the non-targets, then of the targets
        self._run = np.zeros((2, self.size), np.int32)
        _add_weights(self._counts, self._trials, self.totals, self._run)

    def total(self, speakers: Indices) -> Vector:
        """In each weighting, the weight of trials that each count one of these speakers."""
        present, trials = np.unique(speakers, return_counts=True)
        return np.einsum("s,sw->w", trials.astype(np.float64), self._counts[present])

    def metrics(self, scored: Scored) -> Matrix:
        """(metrics, weightings); NaN where a weighting leaves a class empty."""
        weight = false_alarm_weight(scored.prior)
        for whole in (False, True):
            order, scores = scored.ranked(whole=whole)
            trials = self._trials.take(order, axis=0)
            metrics, work = np.ones((4, self.size)), np.zeros((7, self.size))
            given = self._counts, trials, scores, self.totals, weight, scored.rates
            if _walk(*given, metrics, work, self._run):
                break
        metrics[MIN_DCF] /= min(1, weight)
        metrics[:, (self.totals == 0).any(axis=0)] = np.nan
        return metrics


@numba.njit(cache=True)
def _add_weights(counts: Counts, trials: Indices, sums: Matrix, run: NDArray[Any]) -> None:
    """Add the trials' weights to their class's row of `sums`. `run` is zero before and after."""
    for start in range(0, len(trials), _RUN):
        for t in range(start, min(start + _RUN, len(trials))):
            first, second, into = counts[trials[t, 0]], counts[trials[t, 1]], run[trials[t, 2]]
            for w in range(len(into)):
                into[w] += np.uint16(first[w]) * np.uint16(second[w])
        for label in range(2):
            total, part = sums[label], run[label]
            for w in range(len(part)):
                total[w] += part[w]
                part[w] = 0


@numba.njit(cache=True)
def _next_corner(trials: Indices, scores: Vector, start: int) -> int:
    """The end of the straight stretch of the ROC that begins at `start`."""
    end = start + 1
    while end < len(scores) and trials[end, 2] == trials[start, 2]:
        end += 1
    if end == len(scores) or scores[end] != scores[end - 1]:
        return end
    tie = scores[end]  # shared by both classes, so a stretch of its own
    if scores[start] != tie:
        while scores[end - 1] == tie:
            end -= 1
    else:
        while end < len(scores) and scores[end] == tie:
            end += 1
    return end


@numba.njit(cache=True, error_model="numpy")
def _walk(
    counts: Counts,
    trials: Indices,
    scores: Vector,
    totals: Matrix,
    weight: float,
    rates: Vector,
    metrics: Matrix,
    work: Matrix,
    run: NDArray[Any],
) -> bool:
    """Lower the threshold until no weighting's metrics can change; False if the trials run out.

    `metrics` starts at 1, `work` and `run` at 0. The caller allocates, as that is slow to compile.
    """
    size = counts.shape[1]
    accepted, false_alarms, hits = work[:2], work[0], work[1]
    miss, false_alarm, last_false_alarm = work[2], work[3], work[4]
    per_nontarget, per_target = work[5], work[6]
    nontargets, targets = totals[0], totals[1]
    last_miss, cost = metrics[EER], metrics[MIN_DCF]
    for w in range(size):  # a weighting with an empty class gets NaN, which holds up nothing
        per_nontarget[w], per_target[w] = 1 / nontargets[w], 1 / targets[w]
    start, uncrossed, open_metrics = np.int64(0), size, 1
    while start < len(scores) and uncrossed + open_metrics:
        end = _next_corner(trials, scores, start)
        _add_weights(counts, trials[start:end], accepted, run)
        start, left = end, 0
        for w in range(size):
            miss[w] = (targets[w] - hits[w]) * per_target[w]
            false_alarm[w] = false_alarms[w] * per_nontarget[w]
            left += miss[w] > false_alarm[w]
        if left < uncrossed:
            for w in range(size):
                before, after = last_miss[w] - last_false_alarm[w], false_alarm[w] - miss[w]
                if before > 0 and after >= 0:  # from now on, the last point is the crossing
                    crossing = miss[w] + (last_miss[w] - miss[w]) * after / (before + after)
                    last_miss[w] = last_false_alarm[w] = crossing
        uncrossed = left
        for w in range(size):
            if miss[w] > false_alarm[w]:
                last_miss[w], last_false_alarm[w] = miss[w], false_alarm[w]
        if open_metrics:
            open_metrics = 0
            for w in range(size):
                cost[w] = min(cost[w], miss[w] + weight * false_alarm[w])
                open_metrics += weight * false_alarm[w] < cost[w]
            for r in range(len(rates)):
                misses, rate = metrics[FR_AT_FA1 + r], rates[r] * (1 + 1e-12)
                for w in range(size):
                    open_metrics += false_alarm[w] <= rate
                    misses[w] = miss[w] if false_alarm[w] <= rate else misses[w]
    return uncrossed + open_metrics == 0
