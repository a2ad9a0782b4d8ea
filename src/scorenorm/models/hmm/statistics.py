"""Baum-Welch statistics of transcribed speech, and re-estimation from them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import njit

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.models.hmm.bank import HmmBank
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.trellis import forward_backward

MIN_POSTERIOR = 1e-4


class TranscribedFrames(NamedTuple):
    frames: Matrix
    sentence: Sentence


class Statistics:
    """Occupancies, and first- and second-order statistics centred on the means of `models`."""

    def __init__(self, models: PhoneModels) -> None:
        self.models = models
        self.counts = np.zeros(models.weights.shape)
        self.first, self.second = np.zeros((2, *models.means.shape))
        self.loops = np.zeros(len(models.stay))
        self._gaussians = (
            models.log_scales,
            models.means.astype(np.float32),
            (1 / models.variances).astype(np.float32),
        )

    @classmethod
    def of(cls, models: PhoneModels, speech: Iterable[TranscribedFrames]) -> "Statistics":
        """Accumulate over all paths, by forward-backward."""
        statistics, bank = cls(models), HmmBank.of(models)
        for frames, sentence in speech:
            ((emissions, arcs),) = bank.trellises(frames, sentence, [0])
            _, posteriors, loops = forward_backward(emissions[0], sentence.rows, arcs[0])
            rows, times = np.nonzero(posteriors > MIN_POSTERIOR)
            statistics._add(frames, times, sentence.distinct[rows], posteriors[rows, times])
            statistics.loops[sentence.distinct] += loops
        return statistics

    def add_path(self, frames: Matrix, states: Indices) -> None:
        """Accumulate over one path, given as each frame's state."""
        states = states.astype(np.intp)
        self._add(frames, np.arange(len(states)), states, np.ones(len(states)))
        self.loops += np.bincount(states[1:][states[1:] == states[:-1]], minlength=len(self.loops))

    def offsets_from(self, means: Matrix) -> Matrix:
        """The first-order statistics, centred on `means` instead."""
        return self.first + self.counts[..., None] * (self.models.means - means)

    def _add(self, frames: Matrix, times: Indices, states: Indices, shares: Vector) -> None:
        totals = self.counts, self.first, self.second
        _accumulate(frames, np.ascontiguousarray(times), states, shares, *self._gaussians, *totals)


@njit(cache=True, fastmath=True)
def _accumulate(
    frames: Matrix,
    times: Indices,
    states: Indices,
    shares: Vector,
    log_scales: Matrix,
    means: Matrix,
    precisions: Matrix,
    counts: Matrix,
    first: Matrix,
    second: Matrix,
) -> None:
    _, gaussians, dimensions = means.shape
    densities = np.empty(gaussians)
    for index in range(len(times)):
        t, state = times[index], states[index]
        for gaussian in range(gaussians):
            distance = np.float32(0)
            for d in range(dimensions):
                offset = frames[t, d] - means[state, gaussian, d]
                distance += offset * offset * precisions[state, gaussian, d]
            densities[gaussian] = log_scales[state, gaussian] - 0.5 * distance
        peak = densities.max()
        for gaussian in range(gaussians):
            below = densities[gaussian] - peak
            densities[gaussian] = np.exp(below) if below > -12 else 0
        scale = shares[index] / densities.sum()
        for gaussian in range(gaussians):
            share = densities[gaussian] * scale
            if share > 0:
                counts[state, gaussian] += share
                for d in range(dimensions):
                    offset = frames[t, d] - means[state, gaussian, d]
                    first[state, gaussian, d] += share * offset
                    second[state, gaussian, d] += share * offset * offset


def reestimated(statistics: Statistics, *, floor: Matrix, variance_frames: float) -> PhoneModels:
    """The M step. A parameter with too few frames keeps its value.

    A mean, and a state's weights and self-loop, need 3 frames; a variance `variance_frames`.
    """
    old, counts = statistics.models, statistics.counts
    seen = np.maximum(counts, 1e-10)[..., None]
    shift = statistics.first / seen
    variances = np.maximum(statistics.second / seen - shift**2, floor)
    occupancy = seen.sum(axis=1)
    weights = np.maximum(counts / occupancy, 1e-3 / old.weights.shape[1])
    stay = np.clip(statistics.loops / occupancy[:, 0], 0.05, 0.98)
    return PhoneModels(
        weights=np.where(occupancy >= 3, weights / weights.sum(axis=1)[:, None], old.weights),
        means=old.means + np.where(seen >= 3, shift, 0),
        variances=np.where(seen >= variance_frames, variances, old.variances),
        stay=np.where(occupancy[:, 0] >= 3, stay, old.stay),
    )
