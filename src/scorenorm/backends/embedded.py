"""The raw scores of vectors under a back end. Cohort scores are computed on demand."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.backends.base import Backend, load_backend, save_backend
from scorenorm.scores import Cohort, RawScores, Rows
from scorenorm.store.artifact import Artifact, ArtifactWriter

TRIALS_AT_ONCE = 256


class VectorCohort(Cohort):
    """Model i is `models[model_rows[i]]`, and likewise for tests.

    All vectors are transformed, and each test and member as one utterance.
    """

    def __init__(
        self,
        backend: Backend,
        members: Matrix,
        models: Matrix,
        tests: Matrix,
        model_rows: Indices | None = None,
        test_rows: Indices | None = None,
        speakers: Indices | None = None,
    ) -> None:
        self.backend, self.members, self.models, self.tests = backend, members, models, tests
        self.model_rows = np.arange(len(models)) if model_rows is None else model_rows
        self.test_rows = np.arange(len(tests)) if test_rows is None else test_rows
        self.size = len(members)
        self.speakers = np.arange(self.size) if speakers is None else speakers
        self.model_count, self.test_count = len(self.model_rows), len(self.test_rows)

    @cached_property
    def member_models(self) -> Matrix:
        """The members' features as models."""
        return self.backend.model_features(self.members)

    @cached_property
    def member_tests(self) -> Matrix:
        return self.backend.test_features(self.members)

    def model_features(self, rows: Rows) -> Matrix:
        return self.backend.model_features(self.models[self.model_rows[rows]])

    def test_features(self, rows: Rows) -> Matrix:
        return self.backend.test_features(self.tests[self.test_rows[rows]])

    def of_vectors(self, rows: Rows) -> Matrix:
        """E of the rows of `models`. For a vector of one utterance that is also its X."""
        return self.backend.model_features(self.models[rows]) @ self.member_tests.T

    def of_models(self, rows: Rows) -> Matrix:
        return self.model_features(rows) @ self.member_tests.T

    def of_tests(self, rows: Rows) -> Matrix:
        return self.test_features(rows) @ self.member_models.T

    def member_keys(self) -> Vector:
        return self.members[:, 0]

    def for_calls(self, tests: Matrix, rows: Indices | None = None) -> "VectorCohort":
        """A copy with other tests, which shares the members' features."""
        sides = self.models, tests, self.model_rows, rows
        other = VectorCohort(self.backend, self.members, *sides, self.speakers)
        other.member_models, other.member_tests = self.member_models, self.member_tests
        return other

    def of_member_models(self, rows: Rows) -> Matrix:
        return self.member_models[rows] @ self.member_tests.T

    def of_member_tests(self, rows: Rows) -> Matrix:
        return self.member_tests[rows] @ self.member_models.T


@dataclass(frozen=True, kw_only=True)
class VectorScores(RawScores):
    """A call's scores with the vectors behind them. Without a cohort, `vectors` has no members."""

    vectors: VectorCohort


@dataclass(frozen=True)
class Embedded:
    """A protocol's transformed vectors. Speech that is both a model and a test has one row."""

    backend: Backend
    vectors: Matrix
    model_rows: Indices
    test_rows: Indices
    members: Matrix | None = None  # the cohort
    # Before the transform; a model's is the mean over its vectors. Only quality measures read them.
    model_lengths: Vector | None = None
    test_lengths: Vector | None = None
    # See `condition_axes`. They too are of the vectors before the transform.
    axes: Matrix | None = None
    model_coordinates: Matrix | None = None
    test_coordinates: Matrix | None = None
    member_table: dict[str, list[Any]] | None = None  # cells by heading
    member_speakers: Indices | None = None  # without them, each member is another speaker
    # With `cohort_match`, a test is normalised by the members that have its number.
    member_groups: Indices | None = None
    test_groups: Indices | None = None

    @property
    def cohort(self) -> VectorCohort | None:
        if self.members is None:
            return None
        sides = self.vectors, self.vectors, self.model_rows, self.test_rows
        return VectorCohort(self.backend, self.members, *sides, self.member_speakers)

    def among(self, members: Mask) -> "Embedded":
        """With only these members."""
        names = "members", "member_speakers", "member_groups"
        kept = {n: each[members] for n in names if (each := getattr(self, n)) is not None}
        table = {h: [*compress(cells, members)] for h, cells in (self.member_table or {}).items()}
        return replace(self, **kept, member_table=table or None)

    def save(self, out: ArtifactWriter) -> None:
        save_backend(out, self.backend)
        for name, values in vars(self).items():
            if isinstance(values, np.ndarray):
                out.array(f"embedded/{name}", values)
        if self.member_table:
            out.json("member_table", self.member_table)

    @classmethod
    def load(cls, raw: Artifact) -> "Embedded":
        stored = [each.name for each in fields(cls) if f"embedded/{each.name}" in raw]
        arrays = {name: raw.array(f"embedded/{name}") for name in stored}
        table = raw.json("member_table") if "member_table" in raw else None
        return cls(load_backend(raw), **arrays, member_table=table)


def pair_scores(
    backend: Backend, vectors: Matrix, models: Indices, tests: Indices, others: Matrix | None = None
) -> Vector:
    """The scores of pairs of rows of `vectors`, or with the tests' rows in `others`."""
    others, scores = vectors if others is None else others, np.empty(len(models))
    for start in range(0, len(scores), TRIALS_AT_ONCE):
        part = slice(start, start + TRIALS_AT_ONCE)
        scores[part] = backend.score_pairs(
            vectors.take(models[part], 0), others.take(tests[part], 0)
        )
    return scores


def load_raw(artifact: Artifact, *, with_watchlist: bool = True) -> RawScores:
    """Any system's raw scores, with its cohort whether that is stored or computed."""
    raw = RawScores.load(artifact, with_watchlist=with_watchlist)
    if "embedded/members" not in artifact:
        return raw
    return replace(raw, cohort=Embedded.load(artifact).cohort)
