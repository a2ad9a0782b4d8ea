"""The statistics of labelled vectors that back ends are trained on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.errors import ScorenormError, warn

ROWS_AT_ONCE = 4096
NEGLIGIBLE = 1e-6  # a variance below this share of the largest is taken for none


@dataclass(frozen=True)
class Scatter:
    counts: Indices  # (speakers,) utterances
    means: Matrix  # (speakers, dimensions)
    within: Matrix  # the sum of outer products of each vector minus its speaker's mean

    @classmethod
    def of(cls, vectors: Matrix, speakers: Indices, prepare: Callable[[Matrix], Matrix]) -> Self:
        """Of `prepare(vectors)`, a block at a time. `speakers` runs from 0, without gaps."""
        counts, order = np.bincount(speakers), np.argsort(speakers, kind="stable")
        if len(counts) < 2 or counts.max() < 2:
            raise ScorenormError(
                f"there are {len(vectors):,} training vectors of {len(counts):,} speakers. A back "
                "end learns how speakers vary, and so needs several utterances each of several "
                "speakers. Give one vector per utterance, not speaker means."
            )
        ends = counts.cumsum()
        cuts = np.unique(np.searchsorted(ends, np.arange(0, len(vectors), ROWS_AT_ONCE), "right"))
        means, within = [], np.zeros((1, 1))
        for first, last in zip(cuts, [*cuts[1:], len(counts)], strict=True):
            own, starts = counts[first:last], (ends - counts)[first:last]
            block = prepare(vectors[order[starts[0] : ends[last - 1]]]).astype(np.float64)
            means.append(np.add.reduceat(block, starts - starts[0]) / own[:, None])
            block -= means[-1].repeat(own, axis=0)
            within = within + block.T @ block
        if not (np.isfinite(within).all() and within.any()):
            raise ScorenormError(
                "the training vectors do not vary within any speaker, or some equal their overall "
                "mean or overflow. Extract them again, one per utterance."
            )
        return cls(counts, np.concatenate(means), within)

    @property
    def between(self) -> Matrix:
        """The covariance of the speakers' means, each weighted by its utterances."""
        return np.atleast_2d(np.cov(self.means, rowvar=False, fweights=self.counts, ddof=0))

    def whitening(self, shrinkage: float) -> Matrix:
        """The rows that turn the shrunk within-speaker covariance into the identity.

        Directions in which it has no variance are left out.
        """
        variances, axes = np.linalg.eigh(self.within / self.counts.sum())
        variances = (1 - shrinkage) * variances + shrinkage * variances.mean()
        kept = variances > NEGLIGIBLE * variances.max()
        if not kept.all():
            warn(
                f"Within speakers, the training vectors vary in only {kept.sum():,} of their "
                f"{len(kept):,} dimensions, so the back end leaves out the others. Train on more "
                "utterances per speaker, or raise `shrinkage`."
            )
        return (axes[:, kept] / np.sqrt(variances[kept])).T


def mean_of(vectors: Matrix) -> Vector:
    return vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
