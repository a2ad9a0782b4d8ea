"""Cosine scoring."""

from dataclasses import dataclass

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.backends.base import Backend, to_unit_length


@dataclass(frozen=True, eq=False)
class Cosine(Backend):
    """Subtracts `mean`, if there is one, and scales each vector to length 1."""

    mean: Vector | None = None

    def transform(self, vectors: Matrix, counts: Indices | None = None) -> Matrix:
        if self.mean is not None:
            vectors -= self.mean
        return to_unit_length(vectors)
