"""A cohort of unit vectors, whose scores are computed when asked for and never stored."""

from dataclasses import replace

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.scores import Cohort, RawScores, Rows
from scorenorm.store.artifact import Artifact, ArtifactWriter

_STORED = ("vectors", "model_rows", "test_rows", "members")


class CosineCohort(Cohort):
    """Models and tests are rows of `vectors`, and share a row where they are the same speech."""

    def __init__(
        self, vectors: Matrix, model_rows: Indices, test_rows: Indices, members: Matrix
    ) -> None:
        self.vectors, self.model_rows, self.test_rows = vectors, model_rows, test_rows
        self.members = members
        self.size, self.model_count, self.test_count = len(members), len(model_rows), len(test_rows)
        self.speakers = np.arange(len(members))

    def of_vectors(self, rows: Rows) -> Matrix:
        return self.vectors[rows] @ self.members.T

    def of_models(self, rows: Rows) -> Matrix:
        return self.of_vectors(self.model_rows[rows])

    def of_tests(self, rows: Rows) -> Matrix:
        return self.of_vectors(self.test_rows[rows])

    def of_member_models(self, rows: Rows) -> Matrix:
        return self.members[rows] @ self.members.T

    def of_member_tests(self, rows: Rows) -> Matrix:
        return self.of_member_models(rows)

    def save(self, out: ArtifactWriter) -> None:
        for name in _STORED:
            out.array(f"cosine/{name}", getattr(self, name))


def load_raw(artifact: Artifact) -> RawScores:
    """Any system's raw scores, with its cohort whether that is stored or computed."""
    raw = RawScores.load(artifact)
    if "cosine/members" not in artifact:
        return raw
    return replace(raw, cohort=CosineCohort(*(artifact.array(f"cosine/{n}") for n in _STORED)))
