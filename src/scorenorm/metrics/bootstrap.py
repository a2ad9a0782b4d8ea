"""The speaker-level bootstrap: trials share speakers, so speakers are what is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask, Vector
from scorenorm.metrics.weighted import Counts, Weightings
from scorenorm.scores import NONTARGET, TARGET
from scorenorm.seeds import derive_seed

FEWEST_SPEAKERS = 10  # behind each class; with fewer, a 95 % interval covers under 90 %
FEWEST_DRAWS = 100
MOST_COUNTS = 400_000_000  # speakers times draws, a byte each
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class TrialSpeakers:
    """Each trial's two speakers, as indices into `names`. The order of `names` changes nothing."""

    names: Sequence[str]
    of_model: Indices  # in an open set, of the winning model
    of_test: Indices

    @classmethod
    def of_sides(
        cls, models: Sequence[str], tests: Sequence[str], model: Indices, test: Indices
    ) -> "TrialSpeakers":
        """`models` and `tests` name the speaker of each side's ids, which the trials index."""
        index = {name: i for i, name in enumerate(sorted({*models, *tests}))}
        of_models = np.array([index[name] for name in models], np.int32)
        of_tests = np.array([index[name] for name in tests], np.int32)
        return cls(list(index), of_models[model], of_tests[test])

    def among(self, trials: Indices) -> "TrialSpeakers":
        return TrialSpeakers(self.names, self.of_model[trials], self.of_test[trials])

    def present(self, *sides: Indices) -> Mask:
        found = np.zeros(len(self.names), bool)
        for side in sides:
            found[side] = True
        return found


class Resampled(NamedTuple):
    weightings: Weightings
    widening: float  # see `widening_for`


def resample(
    speakers: TrialSpeakers, labels: Indices, *, open_set: bool, draws: int, seed: int
) -> Resampled | str:
    """The weights of the trials in each draw, or the reason why there can be no interval."""
    if draws < FEWEST_DRAWS:
        return f"No interval: it needs {FEWEST_DRAWS} bootstrap draws, and {draws} were asked for."
    target, nontarget = labels == TARGET, labels == NONTARGET
    first = speakers.of_test
    paired = nontarget & (speakers.of_model != first) & (not open_set)
    second = np.where(paired, speakers.of_model, -1)
    enrolled = speakers.present(first[~nontarget])
    impostors = speakers.present(first[nontarget], second[paired])
    behind = {"target": speakers.present(first[target]).sum(), "non-target": impostors.sum()}
    scarcer = min(behind, key=behind.__getitem__)
    if behind[scarcer] < FEWEST_SPEAKERS:
        return (
            f"No interval: it needs {FEWEST_SPEAKERS} speakers behind the {scarcer} trials, "
            f"and there are {behind[scarcer]}."
        )
    if len(speakers.names) * draws > MOST_COUNTS:
        return (
            f"No interval: {len(speakers.names):,} speakers are too many for {draws:,} draws. "
            f"Use at most {MOST_COUNTS // len(speakers.names):,} draws."
        )
    counts = np.zeros((len(speakers.names), draws), np.uint8)
    for stratum in np.flatnonzero(enrolled), np.flatnonzero(impostors & ~enrolled):
        counts[stratum] = draw_counts([speakers.names[i] for i in stratum.tolist()], draws, seed)
    weightings = Weightings(counts, first, second, target, nontarget)
    if (weightings.totals == 0).any(axis=0).mean() > 0.01:
        return (
            "No interval: too few pairs of speakers meet, so many draws have no non-target trial."
        )
    return Resampled(weightings, widening_for(int(behind[scarcer])))


def widening_for(speakers: int) -> float:
    """How much too narrow plain percentiles are: they lack Student's t and Bessel's correction."""
    freedom = speakers - 1
    t_over_z = 1 + (_Z**2 + 1) / (4 * freedom) + (5 * _Z**4 + 16 * _Z**2 + 3) / (96 * freedom**2)
    return float(np.sqrt(speakers / freedom) * t_over_z)


def interval(draws: Vector, widening: float) -> tuple[float, float]:
    """The 95 % interval: percentiles of the draws, taken further out by `widening`."""
    tail = NormalDist().cdf(-_Z * widening)
    low, high = np.quantile(draws[~np.isnan(draws)], [tail, 1 - tail])
    return float(low), float(high)


def draw_counts(names: Sequence[str], draws: int, seed: int) -> Counts:
    """How often each speaker is taken in each draw of len(names) with replacement.

    Each speaker has a Poisson process seeded by their name, and a draw is the first arrivals of
    all. That is exactly multinomial, yet sets of speakers that merely overlap still share their
    draws, which pairs variants and repeats.
    """
    keys = np.array([derive_seed(seed, "bootstrap", name) for name in names], np.uint64)
    counts, room = np.zeros((draws, len(names)), np.uint8), 8 * len(names) + 400
    if names:
        _count_first_arrivals(keys, counts, np.empty(room), np.empty(room, np.int32))
    return counts.T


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
def _count_first_arrivals(
    keys: NDArray[Any], counts: Counts, times: Vector, owners: Indices
) -> None:
    """Times are kept as exp(-time), so that the next arrival is one product away."""
    size, room = len(keys), len(times)
    for draw in range(len(counts)):
        salt = _mix(np.uint64(draw))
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
        early = 1.0
        for _ in range(64):  # bisect for the time by which exactly `size` have come
            cutoff, come = (early + late) / 2, 0
            for arrival in range(found):
                come += times[arrival] > cutoff
            if come == size:
                break
            if come > size:
                late = cutoff
            else:
                early = cutoff
        for arrival in range(found):
            counts[draw, owners[arrival]] += times[arrival] > cutoff
