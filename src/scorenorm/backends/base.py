"""What every back end provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.store.fitted import Fitted


@dataclass(frozen=True, eq=False)
class Backend(Fitted, ABC):
    """Turns speaker vectors into scores. Unless a subclass says otherwise, by dot products."""

    @abstractmethod
    def transform(self, vectors: Matrix) -> Matrix:
        """Prepare float32 (vectors, dimensions) for scoring, overwriting them where it can.

        A vector that has no score comes back with NaN in its first column.
        """

    def score(self, models: Matrix, tests: Matrix) -> Matrix:
        """Every transformed model against every transformed test, as (tests, models)."""
        return tests @ models.T

    def score_by_model(self, models: Matrix, tests: Matrix) -> Matrix:
        """The same as (models, tests), with each model's scores contiguous."""
        return models @ tests.T

    def score_pairs(self, models: Matrix, tests: Matrix) -> Vector:
        """Each model against the test in the same row."""
        return np.vecdot(models, tests)

    def closeness(self, models: Matrix, others: Matrix) -> Matrix:
        """How close each enrolled model is to each other one, as (models, others). Symmetric."""
        return self.score_by_model(models, others)
