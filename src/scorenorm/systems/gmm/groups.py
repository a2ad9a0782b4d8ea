"""Scores of many models, which are laid out for the kernels one group at a time."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.models.gmm import FrameBatch, GmmBank
from scorenorm.models.gmm_map import MapBank

GAUSSIANS_PER_GROUP = 2**18  # 50 MB of adapted models


class ModelGroups:
    """`held` groups stay in memory, or all of them if it is None."""

    def __init__(
        self,
        models: Sequence[Matrix],
        bank: Callable[[list[Matrix]], GmmBank | MapBank],
        held: int | None,
    ) -> None:
        size = max(1, GAUSSIANS_PER_GROUP // len(models[0])) if models else 1
        self._size, self._count = size, -(-len(models) // size)

        @lru_cache(held)
        def group(number: int) -> GmmBank | MapBank:
            return bank([models[index] for index in range(len(models))[number * size :][:size]])

        self._group = group

    def score_all(self, speech: FrameBatch) -> Matrix:
        """(segments, models)."""
        blocks = [self._group(number).score(speech) for number in range(self._count)]
        return np.hstack([np.empty((len(speech), 0)), *blocks])

    def score_pairs(self, speech: FrameBatch, segments: Indices, models: Indices) -> Vector:
        """The score of each pair of a segment and a model, and of no other."""
        scores = np.empty(len(models))
        groups, within = np.divmod(models, self._size)
        calls = groups.astype(np.int64) * len(speech) + segments
        order = np.argsort(calls, kind="stable")
        starts = np.unique(calls[order], return_index=True)[1]
        for pairs in np.split(order, starts)[1:]:
            bank = self._group(int(groups[pairs[0]]))
            scores[pairs] = bank.score(speech, int(segments[pairs[0]]), within[pairs])[0]
        return scores
