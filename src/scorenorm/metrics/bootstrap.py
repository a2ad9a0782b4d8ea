"""The speaker-level bootstrap: trials share speakers, so speakers are resampled."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Vector
from scorenorm.metrics.weighted import Counts, Weightings
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET
from scorenorm.seeds import derive_seed

FEWEST_SPEAKERS = 10  # behind each class; with fewer, a 95 % interval covers under 90 %
FEWEST_REPLICATES = 100
MOST_COUNTS = 400_000_000  # speakers times replicates, of one byte each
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

    def among(self, trials: Indices | Mask) -> "TrialSpeakers":
        return TrialSpeakers(self.names, self.of_model[trials], self.of_test[trials])

    def present(self, *sides: Indices) -> Mask:
        present = np.zeros(len(self.names), bool)
        for side in sides:
            present[side] = True
        return present

    def scarcer_side(self) -> int:
        """How many speakers these trials rest on: the fewest that cover all of them.

        That is the models' side or the tests'. Where pairs are listed in either order, it is the
        busier speaker of each trial.
        """
        sides = self.of_model, self.of_test
        as_model, as_test = (np.bincount(side, minlength=len(self.names)) for side in sides)
        trials = (as_model + as_test).astype(np.int32)
        lead = trials.take(self.of_model) - trials.take(self.of_test)
        busier = self.present(self.of_model[lead >= 0], self.of_test[lead <= 0])
        fewest = min(map(np.count_nonzero, (as_model, as_test, busier)))
        # Among all pairs of n speakers, n - 1 cover every trial, yet the last is no scarcer.
        return int(fewest + (fewest + 1 == np.count_nonzero(trials)))


class Resampled(NamedTuple):
    weightings: Weightings | None = None
    widening: float = 1.0  # see `widening_for`
    obstacle: str = ""


def resample(
    speakers: TrialSpeakers | None, labels: Indices, open_set: bool, replicates: int, seed: int
) -> Resampled:
    """The weights of the trials in each replicate, or the reason why there can be no interval."""
    if speakers is None:
        return _none("the trials' speakers are not known")
    if replicates < FEWEST_REPLICATES:
        return _none(f"it needs {FEWEST_REPLICATES} bootstrap replicates, not {replicates}")
    target, nontarget = labels == TARGET, labels == NONTARGET
    first = speakers.of_test
    paired = nontarget & (speakers.of_model != first) & (not open_set)
    second = np.where(paired, speakers.of_model, -1)
    enrolled = speakers.present(first[target | (labels == MISIDENTIFIED)])
    impostors = speakers.present(first[nontarget], second[paired])
    opposed = impostors.sum() if open_set else speakers.among(nontarget).scarcer_side()
    behind = {"target": speakers.present(first[target]).sum(), "non-target": opposed}
    scarcer = min(behind, key=behind.__getitem__)
    if (found := int(behind[scarcer])) < FEWEST_SPEAKERS:
        wanted = f"{FEWEST_SPEAKERS} speakers behind the {scarcer} trials"
        return _none(f"it needs {wanted}, and there are {found}")
    if replicates > (most := MOST_COUNTS // len(speakers.names)):
        return _none(f"with {len(speakers.names):,} speakers, use at most {most:,} replicates")
    counts = np.zeros((len(speakers.names), replicates), np.uint8)
    for stratum in np.flatnonzero(enrolled), np.flatnonzero(impostors & ~enrolled):
        names = [speakers.names[i] for i in stratum.tolist()]
        counts[stratum] = speaker_counts(names, replicates, seed)
    weightings = Weightings(counts, first, second, target, nontarget)
    if (weightings.totals == 0).any(axis=0).mean() > 0.01:
        return _none("too few pairs of speakers meet, so many replicates lack non-target trials")
    return Resampled(weightings, widening_for(found))


def _none(reason: str) -> Resampled:
    return Resampled(obstacle=f"No interval: {reason}.")


def widening_for(speakers: int) -> float:
    """How much too narrow plain percentiles are: they lack Student's t and Bessel's correction."""
    freedom = speakers - 1
    t_over_z = 1 + (_Z**2 + 1) / (4 * freedom) + (5 * _Z**4 + 16 * _Z**2 + 3) / (96 * freedom**2)
    return float(np.sqrt(speakers / freedom) * t_over_z)


def interval(replicates: Vector, widening: float) -> tuple[float, float]:
    """The 95 % interval: percentiles of the replicates, taken further out by `widening`."""
    tail = NormalDist().cdf(-_Z * widening)
    low, high = np.quantile(replicates[~np.isnan(replicates)], [tail, 1 - tail])
    return float(low), float(high)


def speaker_counts(names: Sequence[str], replicates: int, seed: int) -> Counts:
    """(speakers, replicates): how often each is taken in a sample with replacement.

    Each speaker has a Poisson process seeded by their name, and a replicate takes the first
    len(names) arrivals of all. That is exactly multinomial, yet sets of speakers that merely
    overlap get nearly the same counts, which pairs variants and repeats.
    """
    from scorenorm.metrics.kernels import count_first_arrivals

    keys = np.array([derive_seed(seed, "bootstrap", name) for name in names], np.uint64)
    counts, room = np.zeros((replicates, len(names)), np.uint8), 8 * len(names) + 400
    if names:
        count_first_arrivals(keys, counts, np.empty(room), np.empty(room, np.int32))
    return counts.T
