"""Many speakers' phone models, stacked so that one product scores a state under them all."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy import float32 as f32

from scorenorm.arrays import Indices, Matrix
from scorenorm.errors import ScorenormError
from scorenorm.lanes import LANES
from scorenorm.models.hmm.emissions import fill_emissions
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.trellis import viterbi

BUFFER = 100_000  # float32 costs that stay in the level-2 cache
MAX_MODELS_AT_ONCE = 32
MAX_BYTES = 1_000_000_000
TO_COST = -1 / np.log(2)


class HmmBank:
    """`count` models of the shape of `prior`. Each must be `put` before it is used.

    A Gaussian's cost, minus log2 of its density, is linear in (1, x, x²). Where all models keep
    the prior's variances, the x² term is computed once, which halves the work and the memory.
    """

    def __init__(self, prior: PhoneModels, count: int, *, own_variances: bool = False) -> None:
        states, gaussians, dimensions = prior.means.shape
        width = 1 + dimensions * (2 if own_variances else 1)
        if (size := 4 * states * count * gaussians * width) > MAX_BYTES:
            raise ScorenormError(
                f"{count:,} models with {gaussians} Gaussians per state need {size / 1e9:.1f} GB, "
                f"and the limit is {MAX_BYTES / 1e9:.0f} GB. "
                "Lower `gaussians` or `protocol.speakers`."
            )
        self._centre = prior.means.mean(axis=(0, 1))  # a large offset would cost float32 precision
        self._terms = np.empty((states, count, gaussians, width), dtype=f32)
        self._own_variances = own_variances
        squares = np.empty((states, gaussians, 0)) if own_variances else -0.5 / prior.variances
        self._shared = (TO_COST * squares).astype(f32)
        self._stay = np.empty((count, states))
        self.is_put = np.zeros(count, bool)

    @classmethod
    def of(cls, models: PhoneModels) -> "HmmBank":
        bank = cls(models, 1, own_variances=True)
        bank.put(0, models)
        return bank

    def put(self, index: int, models: PhoneModels) -> None:
        means = models.means - self._centre
        linear = means / models.variances
        terms, dimensions = self._terms[:, index], means.shape[2]
        terms[..., 0] = TO_COST * (models.log_scales - 0.5 * (linear * means).sum(axis=2))
        terms[..., 1 : 1 + dimensions] = TO_COST * linear
        if self._own_variances:
            terms[..., 1 + dimensions :] = TO_COST * -0.5 / models.variances
        self._stay[index], self.is_put[index] = models.stay, True

    def emissions(
        self, frames: Matrix, states: Indices, chosen: Sequence[int] | Indices
    ) -> Iterator[tuple[Indices, Matrix]]:
        """A group of models at a time, with their log emissions as (models, states, frames)."""
        centred = np.ascontiguousarray(frames - self._centre, dtype=f32)
        at_once = np.clip(BUFFER // (self._terms.shape[2] * LANES), 1, MAX_MODELS_AT_ONCE)
        for group in np.array_split(np.asarray(chosen, np.intp), -(-len(chosen) // at_once)):
            emissions = np.empty((len(group), len(states), len(frames)), dtype=f32)
            fill_emissions(centred, self._terms, self._shared, states, group, emissions)
            yield group, emissions

    def trellises(
        self, frames: Matrix, sentence: Sentence, chosen: Sequence[int] | Indices
    ) -> Iterator[tuple[Matrix, Matrix]]:
        """Log emissions (models, distinct states, frames) and arcs, a group of models at a time."""
        for group, emissions in self.emissions(frames, sentence.distinct, chosen):
            yield emissions, self._arcs(sentence, group, len(frames))

    def align(
        self, frames: Matrix, sentence: Sentence, chosen: Sequence[int] | Indices
    ) -> tuple[Matrix, Matrix]:
        """Each position's score sum and frame count on each model's own best path."""
        groups = self.emissions(frames, sentence.distinct, chosen)
        sums, counts = np.hstack([self.paths(*each, sentence, sentence.rows) for each in groups])
        return sums, counts

    def paths(self, group: Indices, emissions: Matrix, sentence: Sentence, rows: Indices) -> Matrix:
        """The same as (2, models, positions), from emissions in which the positions have `rows`."""
        aligned = np.empty((2, len(group), len(rows)))
        viterbi(emissions, rows, self._arcs(sentence, group, emissions.shape[2]), *aligned)
        return aligned

    def _arcs(self, sentence: Sentence, group: Indices, frames: int) -> Matrix:
        if frames < sentence.min_frames:
            raise ScorenormError(
                f"{frames} frames are too few for a text of {sentence.min_frames} states."
            )
        return sentence.transitions(self._stay[group])
