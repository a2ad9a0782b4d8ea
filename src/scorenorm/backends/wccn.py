"""Within-class covariance normalisation, then cosine scoring.

Hatch, Kajarekar and Stolcke (2006), "Within-Class Covariance Normalization for SVM-Based Speaker
Recognition", Interspeech.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.backends.base import Backend, to_unit_length
from scorenorm.backends.cosine import Cosine
from scorenorm.backends.scatter import Scatter, mean_of

SHRINKAGE = 0.5


@dataclass(frozen=True, eq=False)
class Wccn(Backend):
    options = ("shrinkage",)

    mean: Vector
    whitening: Matrix  # (kept dimensions, dimensions)

    @classmethod
    def fit(cls, vectors: Matrix, speakers: Indices, *, shrinkage: float | None = None) -> Self:
        """Whiten the within-speaker covariance of the centred unit vectors."""
        mean = mean_of(vectors)
        scatter = Scatter.of(vectors, speakers, Cosine(mean).transform)
        whitening = scatter.whitening(SHRINKAGE if shrinkage is None else shrinkage)
        return cls(mean, whitening.astype(np.float32))

    def transform(self, vectors: Matrix, counts: Indices | None = None) -> Matrix:
        return to_unit_length(Cosine(self.mean).transform(vectors) @ self.whitening.T)
