"""Error rates under many weightings of the same trials, in one walk down their sorted scores.

A weighting gives each speaker a count, and a trial weighs the product of two counts. Weightings
lie on the fast axis, so each trial costs a few vector instructions for all of them. The walk
goes in stages, and a weighting then takes single steps only through those that can decide a metric.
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
STAGES, SHORTEST_STAGE = 1024, 32  # and trials
HELD_SUMS = 2**21  # stages times weightings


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
        if len(self._counts) ** 2 < len(first) // 2:  # then one product beats a pass over trials
            weights = self._counts.astype(np.float64)
            self.totals[:] = (_pair_counts(self._trials, len(weights)) @ weights * weights).sum(1)
        else:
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
            cuts = _cuts(scores, min(STAGES, HELD_SUMS // self.size + 1))
            metrics, sums = np.ones((4, self.size)), np.empty((len(cuts), 2, self.size))
            given = self._counts, trials, cuts, self.totals, weight, scored.rates, metrics, sums
            if (stages := _walk(*given, self._run)) or whole:
                _refine(*given, scores, stages or len(cuts) - 1)
                break
        metrics[MIN_DCF] /= min(1, weight)
        metrics[:, (self.totals == 0).any(axis=0)] = np.nan
        return metrics


def _cuts(scores: Vector, stages: int) -> Indices:
    """Where the stages start and end: never within a tie, and on both sides of a long one."""
    step = max(SHORTEST_STAGE, len(scores) // stages)
    rising, marks = scores[::-1].copy(), scores[::step]
    starts = len(scores) - rising.searchsorted(marks, "right")
    ends = len(scores) - rising.searchsorted(marks, "left")
    return np.unique(np.r_[0, starts, ends[ends - starts > step], len(scores)])


@numba.njit(cache=True)
def _pair_counts(trials: Indices, speakers: int) -> Matrix:
    """(classes, speakers, speakers): how many trials each pair has."""
    pairs = np.zeros((2, speakers, speakers))
    for t in range(len(trials)):
        pairs[trials[t, 2], trials[t, 0], trials[t, 1]] += 1
    return pairs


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


@numba.njit(cache=True, error_model="numpy")
def _walk(
    counts: Counts,
    trials: Indices,
    cuts: Indices,
    totals: Matrix,
    weight: float,
    rates: Vector,
    metrics: Matrix,
    sums: Matrix,
    run: NDArray[Any],
) -> int:
    """Lower the threshold until no metric can change, and count the stages; 0 if trials run out.

    `sums` gets the weight accepted at each cut, and `metrics` the least cost at any of them.
    """
    nontargets, targets, cost = totals[0], totals[1], metrics[MIN_DCF]
    rate = max(rates[0], rates[1]) * (1 + 1e-12)
    for w in range(len(cost)):
        sums[0, 0, w] = sums[0, 1, w] = 0
    for stage in range(1, len(cuts)):
        false_alarms, hits, before = sums[stage, 0], sums[stage, 1], sums[stage - 1]
        for w in range(len(cost)):
            false_alarms[w], hits[w] = before[0, w], before[1, w]
        _add_weights(counts, trials[cuts[stage - 1] : cuts[stage]], sums[stage], run)
        undecided = 0
        for w in range(len(cost)):  # a weighting with an empty class gets NaN, and is decided
            miss, false_alarm = (targets[w] - hits[w]) / targets[w], false_alarms[w] / nontargets[w]
            cost[w] = min(cost[w], miss + weight * false_alarm)
            more = (miss > false_alarm) | (weight * false_alarm < cost[w]) | (false_alarm <= rate)
            undecided += more & (targets[w] > 0)
        if not undecided:
            return stage
    return 0


@numba.njit(cache=True, error_model="numpy")
def _refine(
    counts: Counts,
    trials: Indices,
    cuts: Indices,
    totals: Matrix,
    weight: float,
    rates: Vector,
    metrics: Matrix,
    sums: Matrix,
    scores: Vector,
    stages: int,
) -> None:
    """Step through each stage in which a weighting's rates cross or its cost could be least."""
    first_rate, second_rate = rates[0] * (1 + 1e-12), rates[1] * (1 + 1e-12)
    for stage in range(stages):
        start, end = cuts[stage], cuts[stage + 1]
        for w in range(counts.shape[1]):
            nontargets, targets = totals[0, w], totals[1, w]
            false_alarms, hits = sums[stage, 0, w], sums[stage, 1, w]
            # The best and the worst that either rate can be within the stage.
            low, high = false_alarms / nontargets, sums[stage + 1, 0, w] / nontargets
            miss, least = (targets - hits) / targets, (targets - sums[stage + 1, 1, w]) / targets
            if not (
                (miss > low and least <= high)
                or least + weight * low < metrics[MIN_DCF, w]
                or low <= first_rate < high
                or low <= second_rate < high
                or stage == len(cuts) - 2
            ):
                continue
            false_alarm, place = low, start
            while True:
                if false_alarm <= first_rate:
                    metrics[FR_AT_FA1, w] = miss
                if false_alarm <= second_rate:
                    metrics[MISS_AT_FA, w] = miss
                metrics[MIN_DCF, w] = min(metrics[MIN_DCF, w], miss + weight * false_alarm)
                if place == end:
                    break
                if scores[place] == scores[end - 1]:
                    false_alarms, hits, place = sums[stage + 1, 0, w], sums[stage + 1, 1, w], end
                else:
                    score = scores[place]
                    while scores[place] == score:
                        first, second, is_target = (
                            trials[place, 0],
                            trials[place, 1],
                            trials[place, 2],
                        )
                        product = np.int64(counts[first, w]) * np.int64(counts[second, w])
                        false_alarms += product * (1 - is_target)
                        hits += product * is_target
                        place += 1
                before, last_miss = miss - false_alarm, miss
                miss, false_alarm = (targets - hits) / targets, false_alarms / nontargets
                after = false_alarm - miss
                if before > 0 and after >= 0:
                    metrics[EER, w] = miss + (last_miss - miss) * after / (before + after)
