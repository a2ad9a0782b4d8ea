"""Cosine scoring."""

from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.backends.base import Backend


@dataclass(frozen=True, eq=False)
class Cosine(Backend):
    """Subtracts `mean`, if there is one, and scales each vector to length 1."""

    mean: Vector | None = None

    def transform(self, vectors: Matrix) -> Matrix:
        if self.mean is not None:
            vectors -= self.mean
        lengths = np.sqrt(np.vecdot(vectors, vectors))
        lengths[(lengths == 0) | np.isinf(lengths)] = np.nan
        vectors /= lengths[:, None]
        return vectors
