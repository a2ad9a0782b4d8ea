"""How GMMs are stored."""

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.models.gmm import Gmm
from scorenorm.store.artifact import Artifact
from scorenorm.systems.shards import Sharded


def packed(model: Gmm) -> Matrix:
    """One row per Gaussian: its weight, means and variances."""
    return np.column_stack([model.weights, model.means, model.variances])


def unpacked(rows: Matrix) -> Gmm:
    return Gmm(rows[:, 0], *np.hsplit(rows[:, 1:], 2))


def load_models(shards: list[Artifact]) -> Sharded[Matrix]:
    return Sharded(shards, lambda shard, index: shard.array(f"models/{index}"))


def load_detectors(stored: Artifact | None) -> dict[str, Matrix]:
    """By the names of their conditions."""
    if stored is None:
        return {}
    return {name: stored.array(f"models/{at}") for at, name in enumerate(stored.json("names"))}


def load_world(halves: list[Artifact]) -> Gmm | None:
    """The genders' models pooled with equal weight."""
    if not (parts := [half.array("model") for half in halves if "model" in half]):
        return None
    rows = np.concatenate(parts)
    rows[:, 0] /= len(parts)
    return unpacked(rows)
