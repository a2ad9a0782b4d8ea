"""The compiled loops of `weighted` and `bootstrap`. Only jobs that run them pay to import numba."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Matrix, Vector

Counts = NDArray[np.uint8]
EER, MIN_DCF, FR_AT_FA1, MISS_AT_FA = range(4)  # as in `weighted`, which numba's cache misses
_RUN = 30_000  # this many products of two counts fit in 32 bits


@numba.njit(cache=True)
def pair_counts(trials: Indices, speakers: int) -> Matrix:
    """(classes, speakers, speakers): how many trials each pair has."""
    pairs = np.zeros((2, speakers, speakers))
    for t in range(len(trials)):
        pairs[trials[t, 2], trials[t, 0], trials[t, 1]] += 1
    return pairs


@numba.njit(cache=True)
def add_weights(counts: Counts, trials: Indices, sums: Matrix, run: NDArray[Any]) -> None:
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
def walk(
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
        add_weights(counts, trials[cuts[stage - 1] : cuts[stage]], sums[stage], run)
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
def refine(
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


@numba.njit(cache=True)
def _mix(state: np.uint64) -> np.uint64:
    """One step of SplitMix64."""
    state += np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@numba.njit(cache=True)
def _uniform(state: np.uint64) -> float:
    return float(np.int64(state >> np.uint64(11))) * 2.0**-53


@numba.njit(cache=True)
def count_first_arrivals(
    keys: NDArray[Any], counts: Counts, times: Vector, owners: Indices
) -> None:
    """Times are kept as exp(-time), so that the next arrival is one product away."""
    size, room = len(keys), len(times)
    for replicate in range(len(counts)):
        salt = _mix(np.uint64(replicate))
        found, horizon = 0, 1.0
        while found < size:
            found, horizon = 0, horizon + 3 / np.sqrt(size)
            late = np.exp(-horizon)
            for speaker in range(size):
                state = _mix(keys[speaker] ^ salt)
                time = _uniform(state)
                while time > late and found < room:
                    times[found], owners[found] = time, speaker
                    found += 1
                    state = _mix(state)
                    time *= _uniform(state)
        for arrival in np.argpartition(-times[:found], size - 1)[:size]:
            counts[replicate, owners[arrival]] += 1
