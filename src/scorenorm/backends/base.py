"""What every back end provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import ClassVar, Self

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.backends.registry import BACKENDS
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.fitted import Fitted


@dataclass(frozen=True, eq=False)
class Backend(Fitted, ABC):
    """Turns speaker vectors into scores.

    A score is the dot product of a model's and a test's features, which are the transformed
    vectors themselves unless a subclass says otherwise. Two vectors of one utterance each get the
    same score whichever is the model.
    """

    options: ClassVar[tuple[str, ...]] = ()  # the system's keys that `fit` takes

    @classmethod
    def fit(cls, vectors: Matrix, speakers: Indices) -> Self:
        """Learn from (vectors, dimensions), whose speakers are numbered from 0."""
        return cls()

    @abstractmethod
    def transform(self, vectors: Matrix, counts: Indices | None = None) -> Matrix:
        """Prepare float32 (vectors, dimensions) for scoring, overwriting them where it can.

        Each is the mean of `counts` utterances, or of one. A vector that has no score comes back
        with NaN in its first column.
        """

    def model_features(self, models: Matrix) -> Matrix:
        return models

    def test_features(self, tests: Matrix) -> Matrix:
        return tests

    def directions(self, vectors: Matrix) -> Matrix:
        """The unit vectors within transformed ones."""
        return vectors

    def redirected(self, vectors: Matrix, directions: Matrix) -> Matrix:
        """The transformed `vectors` with other unit vectors in place of their own."""
        return directions

    def score(self, models: Matrix, tests: Matrix) -> Matrix:
        """Every transformed model against every transformed test, as (tests, models)."""
        return self.test_features(tests) @ self.model_features(models).T

    def score_by_model(self, models: Matrix, tests: Matrix) -> Matrix:
        """The same as (models, tests), with each model's scores contiguous."""
        return self.model_features(models) @ self.test_features(tests).T

    def score_pairs(self, models: Matrix, tests: Matrix) -> Vector:
        """Each model against the test in the same row."""
        return np.vecdot(self.model_features(models), self.test_features(tests))

    def closeness(self, models: Matrix, others: Matrix) -> Matrix:
        """How close each enrolled model is to each other one, as (models, others). Symmetric."""
        return self.score_by_model(models, others)


def save_backend(out: ArtifactWriter, backend: Backend) -> None:
    place = f"{type(backend).__module__}:{type(backend).__name__}"
    out.json("backend", next(name for name in BACKENDS if BACKENDS[name] == place))
    backend.save(out, "backend")


def load_backend(artifact: Artifact) -> Backend:
    return resolve_name(BACKENDS[artifact.json("backend")]).load(artifact, "backend")


def to_unit_length(vectors: Matrix) -> Matrix:
    """Scale each row in place. One whose length is zero or overflows becomes NaN."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    lengths[(lengths == 0) | np.isinf(lengths)] = np.nan
    vectors /= lengths[:, None]
    return vectors
