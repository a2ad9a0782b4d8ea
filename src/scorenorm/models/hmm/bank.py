"""Many speakers' phone models, stacked so that one product scores a state under them all."""

from collections.abc import Iterator, Sequence

import numpy as np
from numba import njit
from numpy import float32 as f32

from scorenorm.arrays import Indices, Matrix
from scorenorm.errors import ScorenormError
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.trellis import viterbi

LANES = 32  # frames are padded to this, so that no loop ends in scalar code
BUFFER = 200_000  # float32 densities that stay in the level-2 cache
MOST_MODELS_AT_ONCE = 32
MOST_BYTES = 1_000_000_000


class Bank:
    """`count` models of the shape of `prior`. Each must be `put` before it is used.

    A log density is linear in (1, x, x²). Where all models keep the prior's variances, the x²
    term is computed once for them all, which halves the work and the memory.
    """

    def __init__(self, prior: PhoneModels, count: int, *, own_variances: bool = False) -> None:
        states, gaussians, dimensions = prior.means.shape
        width = 1 + dimensions * (2 if own_variances else 1)
        if (size := 4 * states * count * gaussians * width) > MOST_BYTES:
            raise ScorenormError(
                f"{count:,} models with {gaussians} Gaussians a state need {size / 1e9:.1f} GB, "
                f"and the limit is {MOST_BYTES / 1e9:.0f} GB. "
                "Lower `gaussians` or `protocol.speakers`."
            )
        self._centre = prior.means.mean(axis=(0, 1))  # float32 cannot afford a large offset
        self._terms = np.empty((states, count, gaussians, width), dtype=f32)
        self._shared = None if own_variances else (-0.5 / prior.variances).astype(f32)
        self._stay = np.empty((count, states))

    @classmethod
    def of(cls, models: PhoneModels) -> "Bank":
        bank = cls(models, 1, own_variances=True)
        bank.put(0, models)
        return bank

    def put(self, index: int, models: PhoneModels) -> None:
        means = models.means - self._centre
        linear = means / models.variances
        terms, dimensions = self._terms[:, index], means.shape[2]
        terms[..., 0] = models.log_scales - 0.5 * (linear * means).sum(axis=2)
        terms[..., 1 : 1 + dimensions] = linear
        if self._shared is None:
            terms[..., 1 + dimensions :] = -0.5 / models.variances
        self._stay[index] = models.stay

    def trellises(
        self, frames: Matrix, sentence: Sentence, chosen: Sequence[int] | Indices
    ) -> Iterator[tuple[Matrix, Matrix]]:
        """Log emissions (models, distinct states, frames) and arcs, a group of models at a time."""
        length, dimensions = frames.shape
        if length < sentence.least_frames:
            raise ScorenormError(
                f"{length} frames are too few for a text of {sentence.least_frames} states."
            )
        padded = -(-length // LANES) * LANES
        powers = np.zeros((1 + 2 * dimensions, padded), dtype=f32)
        powers[0] = 1
        powers[1 : 1 + dimensions, :length] = (frames - self._centre).T
        np.square(powers[1 : 1 + dimensions], out=powers[1 + dimensions :])
        at_once = np.clip(BUFFER // (self._terms.shape[2] * padded), 1, MOST_MODELS_AT_ONCE)
        for group in np.array_split(np.asarray(chosen), -(-len(chosen) // at_once)):
            emissions = self._emissions(powers, sentence.distinct, group)
            yield (
                np.ascontiguousarray(emissions[..., :length]),
                sentence.transitions(self._stay[group]),
            )

    def align(
        self, frames: Matrix, sentence: Sentence, chosen: Sequence[int] | Indices
    ) -> tuple[Matrix, Matrix]:
        """Each position's score sum and frame count on each model's own best path."""
        aligned = np.empty((2, len(chosen), len(sentence.states)))
        done = 0
        for emissions, arcs in self.trellises(frames, sentence, chosen):
            sums, counts = aligned[:, done : done + len(arcs)]
            viterbi(emissions, sentence.rows, arcs, sums, counts)
            done += len(arcs)
        return aligned[0], aligned[1]

    def _emissions(self, powers: Matrix, states: Indices, group: Indices) -> Matrix:
        (gaussians, width), padded = self._terms.shape[2:], powers.shape[1]
        densities = np.empty((len(group) * gaussians, padded), dtype=f32)
        shared = np.zeros((gaussians, padded), dtype=f32)
        peaks, totals = np.empty((2, len(group), len(states), padded), dtype=f32)
        for row, state in enumerate(states.tolist()):
            terms = self._terms[state].take(group, axis=0).reshape(-1, width)
            np.matmul(terms, powers[:width], out=densities)
            if self._shared is not None:
                np.matmul(self._shared[state], powers[width:], out=shared)
            _mix(densities, shared, row, peaks, totals)
        peaks += np.log(totals, out=totals)
        return peaks


@njit(cache=True, fastmath=True)
def _mix(densities: Matrix, shared: Matrix, row: int, peaks: Matrix, totals: Matrix) -> None:
    """Each model's largest log density a frame, and the sum of its densities relative to that."""
    gaussians, length = shared.shape
    for model in range(len(peaks)):
        peak, total = peaks[model, row], totals[model, row]
        own, common = densities[model * gaussians], shared[0]
        for t in range(length):
            peak[t], total[t] = own[t] + common[t], 0
        for gaussian in range(1, gaussians):
            own, common = densities[model * gaussians + gaussian], shared[gaussian]
            for t in range(length):
                peak[t] = max(peak[t], own[t] + common[t])
        for gaussian in range(gaussians):
            own, common = densities[model * gaussians + gaussian], shared[gaussian]
            for t in range(length):
                # exp(x) as a quartic in x / 32, squared five times: within 1e-5, and it vectorises.
                x = max(own[t] + common[t] - peak[t], f32(-18)) * f32(1 / 32)
                power = f32(1) + x * (f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x / f32(24))))
                for _ in range(5):
                    power *= power
                total[t] += power
