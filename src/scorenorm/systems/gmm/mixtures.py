"""Scores of stored speaker models, with only a few groups of them in memory at a time."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.models.gmm import FrameBatch, Gmm, GmmBank
from scorenorm.models.gmm_map import MapBank, shortlist
from scorenorm.store.artifact import Artifact
from scorenorm.systems.gmm.storage import unpacked

GAUSSIANS_PER_GROUP = 2**18  # 50 MB of adapted models


class Mixtures:
    """`gmm`: every model, the world's too, is scored in full."""

    def __init__(self, world: Gmm | None) -> None:
        self.world = world

    def prepare(self, segments: Sequence[Matrix]) -> FrameBatch:
        return FrameBatch.of(segments)

    def bank(self, stored: Sequence[Matrix]) -> GmmBank | MapBank:
        return GmmBank([unpacked(rows) for rows in stored])

    def world_scores(self, speech: FrameBatch) -> Vector:
        assert self.world
        return GmmBank([self.world]).score(speech)[:, 0]


class AdaptedMixtures(Mixtures):
    """`gmm_map`: the world is scored on the same shortlist, so their ratio is unbiased by it."""

    world: Gmm

    def __init__(self, world: Gmm, top_components: int) -> None:
        super().__init__(world)
        self._top_components = top_components

    def prepare(self, segments: Sequence[Matrix]) -> FrameBatch:
        return shortlist(self.world, FrameBatch.of(segments), self._top_components)

    def bank(self, stored: Sequence[Matrix]) -> MapBank:
        return MapBank(self.world, stored)

    def world_scores(self, speech: FrameBatch) -> Vector:
        return self.bank([np.zeros_like(self.world.means)]).score(speech)[:, 0]


class StoredModels:
    """Model i is stored in shard i modulo the number of shards."""

    def __init__(self, shards: list[Artifact], kind: Mixtures) -> None:
        self._shards, self._kind = shards, kind
        self._count: int = shards[0].json("count")
        self._group_size = max(1, GAUSSIANS_PER_GROUP // len(self._load(0)))
        self._group = lru_cache(maxsize=2)(self._load_group)

    @staticmethod
    def read(shards: list[Artifact]) -> list[Matrix]:
        """All the models at once, as they are stored."""
        count = shards[0].json("count")
        return [shards[index % len(shards)].array(f"models/{index}") for index in range(count)]

    def score_all(self, speech: FrameBatch) -> Matrix:
        """(segments, models)."""
        firsts = range(0, self._count, self._group_size)
        return np.hstack([self._group(first).score(speech) for first in firsts])

    def score_pairs(self, speech: FrameBatch, segments: Indices, models: Indices) -> Vector:
        """The score of each pair of a segment and a model, and of no other."""
        scores = np.empty(len(models))
        groups, within = np.divmod(models, self._group_size)
        calls = groups.astype(np.int64) * len(speech) + segments
        order = np.argsort(calls, kind="stable")
        starts = np.unique(calls[order], return_index=True)[1]
        for pairs in np.split(order, starts)[1:]:
            bank = self._group(int(groups[pairs[0]]) * self._group_size)
            scores[pairs] = bank.score(speech, int(segments[pairs[0]]), within[pairs])[0]
        return scores

    def _load(self, index: int) -> Matrix:
        return self._shards[index % len(self._shards)].array(f"models/{index}")

    def _load_group(self, first: int) -> GmmBank | MapBank:
        indices = range(first, min(first + self._group_size, self._count))
        return self._kind.bank([self._load(index) for index in indices])
