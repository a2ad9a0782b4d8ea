"""MAP adaptation of a world model's means (Reynolds, Quatieri and Dunn, 2000)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.models.gmm import FrameBatch, Gmm, cost_table, padded_rows, precision_for
from scorenorm.models.gmm_kernels import ROW, add_adapted_scores, find_best
from scorenorm.models.gmm_training import expect


def map_offsets(world: Gmm, frames: Matrix, *, relevance: float) -> Matrix:
    """The adapted means minus the world's: n / (n + relevance) of the way to the frames' mean."""
    moments = expect(world, frames)
    return (moments.linear / (moments.counts[:, None] + relevance)).astype(np.float32)


@dataclass(frozen=True)
class ShortlistedBatch(FrameBatch):
    """A batch with each frame's top world components. Each frame ends in a 1 and zero padding."""

    best: Indices
    costs: Matrix


def shortlist(world: Gmm, batch: FrameBatch, size: int) -> ShortlistedBatch:
    dtype = precision_for(world, world.means)
    frames = np.ascontiguousarray(batch.frames, dtype=dtype)
    best = np.zeros((len(frames), min(size, len(world.weights))), dtype=np.int32)
    costs = np.full(best.shape, np.inf, dtype=dtype)
    find_best(frames, cost_table(world, dtype), best, costs)
    return ShortlistedBatch(_affine(frames, dtype), batch.bounds, best, costs)


def _affine(points: Matrix, dtype: type[np.floating[Any]]) -> Matrix:
    return padded_rows(np.column_stack([points, np.ones(len(points), dtype)]), ROW, dtype)


class MapBank:
    """Adapted models. Moving a mean changes a component's cost by a term linear in the frame."""

    def __init__(self, world: Gmm, offsets: Sequence[Matrix]) -> None:
        dtype, dimensions = precision_for(world, world.means), world.means.shape[1]
        shape = _affine(world.means, dtype).shape
        self._slopes = np.zeros((len(offsets), *shape), dtype=dtype)
        precisions = 1 / (world.variances * np.log(2))
        for slopes, offset in zip(self._slopes, offsets, strict=True):
            pull = offset * precisions
            slopes[:, :dimensions] = -pull
            slopes[:, dimensions] = np.einsum("md,md->m", pull, world.means + offset / 2)

    def score(
        self, batch: FrameBatch, segment: int | None = None, models: Indices | None = None
    ) -> Matrix:
        """As `GmmBank.score`, over each frame's shortlist."""
        assert isinstance(batch, ShortlistedBatch)
        span, segment_of, counts = batch.span(segment)
        chosen = np.arange(len(self._slopes)) if models is None else models.astype(np.intp)
        sums = np.zeros((len(counts), len(chosen)))
        rows, best, costs = batch.frames[span], batch.best[span], batch.costs[span]
        add_adapted_scores(rows, best, costs, segment_of, self._slopes, chosen, sums)
        return sums / counts[:, None]
