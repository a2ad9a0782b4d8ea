"""How GMMs are stored."""

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.models.gmm import Gmm
from scorenorm.store.artifact import Artifact


def packed(model: Gmm) -> Matrix:
    """One row per Gaussian: its weight, means and variances."""
    return np.column_stack([model.weights, model.means, model.variances])


def unpacked(rows: Matrix) -> Gmm:
    return Gmm(rows[:, 0], *np.hsplit(rows[:, 1:], 2))


def load_world(halves: list[Artifact]) -> Gmm:
    """The genders' models pooled with equal weight."""
    parts = [half.array("model") for half in halves if "model" in half]
    rows = np.concatenate(parts)
    rows[:, 0] /= len(parts)
    return unpacked(rows)
