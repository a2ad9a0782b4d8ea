"""Work that is dealt out to jobs in turn: item i goes to shard i modulo the number of shards."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices
from scorenorm.scores import Pairs
from scorenorm.store.artifact import Artifact

Item = TypeVar("Item")


class Sharded(Sequence[Item]):
    """Reads an item from its shard whenever it is asked for. Every shard stores their `count`."""

    def __init__(self, shards: list[Artifact], read: Callable[[Artifact, int], Item]) -> None:
        self._shards, self._read = shards, read
        self._indices = range(shards[0].json("count") if shards else 0)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: int) -> Item:  # type: ignore[override]
        index = self._indices[index]
        return self._read(self._shards[index % len(self._shards)], index)


def interleaved(shards: list[Artifact], name: str) -> NDArray[Any]:
    """The rows of every shard's array `name`, in their order before they were dealt out."""
    parts = [shard.array(name) for shard in shards]
    table = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), dtype=parts[0].dtype)
    for index, part in enumerate(parts):
        table[index :: len(shards)] = part
    return table


def pairs_in_shard(pairs: Pairs, shard: int, shards: int) -> Indices:
    """The positions of the pairs whose tests are in a shard."""
    return np.flatnonzero(pairs.test % shards == shard)


def joined_pair_scores(shards: list[Artifact], pairs: Pairs) -> NDArray[np.float64]:
    """Joins the shards' array `test/pairs`, which follows `pairs_in_shard`."""
    scores = np.empty(len(pairs.test))
    for index, shard in enumerate(shards):
        scores[pairs_in_shard(pairs, index, len(shards))] = shard.array("test/pairs")
    return scores
