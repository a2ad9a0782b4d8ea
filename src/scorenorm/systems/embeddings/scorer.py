"""A back end with its enrolled vectors and cohort, in a bundle."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.backends.base import Backend
from scorenorm.backends.embedded import Embedded, VectorCohort
from scorenorm.backends.registry import load_backend, save_backend
from scorenorm.errors import ScorenormError
from scorenorm.norms.needs import Need
from scorenorm.norms.ranking import spans
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Conditions, RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.scorer import Call, Claims, Sample, Scorer, decisions_in, unlabelled

SCORES_AT_ONCE = 2**22
_ARRAYS = ("models", "members", "member_conditions", "sample", "sample_conditions")


@dataclass(frozen=True, eq=False)
class VectorScorer(Scorer):
    """All its vectors are already transformed by the back end."""

    hears_audio: ClassVar[bool] = False

    needs: Collection[Need]
    backend: Backend
    dimensions: int  # of a vector as it is given
    models: Matrix
    members: Matrix  # no rows if no method needs a cohort
    member_conditions: np.typing.NDArray[np.str_]
    sample: Matrix
    sample_conditions: np.typing.NDArray[np.str_]

    @classmethod
    def of_run(
        cls,
        parts: dict[str, Any],
        settings: dict[str, Any],
        needs: Collection[Need],
        tests: Indices,
    ) -> Self:
        raw, trials = parts["raw"], Trials.load(parts["protocol"])
        embedded = Embedded.load(raw)
        members, conditions = embedded.vectors[:0], np.array([], str)
        if embedded.members is not None and set(needs) - {Need.WATCHLIST, Need.CLOSENESS}:
            names = np.array([*raw.json("conditions/names"), ""])
            members, conditions = embedded.members, names[raw.array("conditions/members")]
        return cls(
            needs=needs,
            backend=embedded.backend,
            dimensions=raw.json("dimensions"),
            models=embedded.vectors[embedded.model_rows],
            members=members,
            member_conditions=conditions,
            sample=embedded.vectors[embedded.test_rows[tests]],
            sample_conditions=np.array(trials.tests.conditions)[tests],
        )

    @classmethod
    def load(cls, artifact: Artifact, needs: Collection[Need]) -> Self:
        arrays = {name: artifact.array(name) for name in _ARRAYS}
        return cls(needs, load_backend(artifact), artifact.json("dimensions"), **arrays)

    def save(self, out: ArtifactWriter) -> None:
        save_backend(out, self.backend)
        out.json("dimensions", self.dimensions)
        for name in _ARRAYS:
            out.array(name, getattr(self, name))

    def read(self, sample: Sample) -> Call:
        vector = self._vector(sample)
        return Call(self._transformed(vector[None].copy(), 1), vector=vector)

    def with_models(self, enrolments: Sequence[Sequence[Call]]) -> Self:
        models = [self.models]
        for calls in enrolments:
            mean = np.array([call.vector for call in calls], np.float64).mean(axis=0)
            models.append(self._transformed(mean[None].astype(np.float32), len(calls)))
        return replace(self, models=np.concatenate(models))

    def keeping(self, models: Mask, tests: Mask) -> Self:
        sample, conditions = self.sample[tests], self.sample_conditions[tests]
        return replace(
            self, models=self.models[models], sample=sample, sample_conditions=conditions
        )

    def score(self, calls: Sequence[Call], claims: Claims | None) -> RawScores:
        tests = calls[0].values if len(calls) == 1 else np.concatenate([c.values for c in calls])
        watchlist = closeness = cohort = conditions = None
        if claims is None or Need.WATCHLIST in self.needs:
            watchlist = self.backend.test_features(tests) @ self._model_features.T
            decisions = decisions_in(watchlist, claims)
        else:
            pairs = self.models[claims.model], tests[claims.test]
            decisions = unlabelled(claims, self.backend.score_pairs(*pairs))
        if Need.CLOSENESS in self.needs:
            closeness = self._closeness
        if len(self.members):
            cohort = self._cohort.for_calls(tests)
        if Need.CONDITIONS in self.needs:
            of_tests = [call.condition for call in calls]
            conditions = Conditions.of_labels(self.member_conditions.tolist(), of_tests)
        return RawScores(decisions, watchlist, closeness, None, cohort, conditions)

    def find(self, call: Call) -> list[int]:
        alike = np.flatnonzero(np.isclose(self.sample[:, 0], call.values[0, 0], 1e-4, 1e-4))
        return alike[np.isclose(self.sample[alike], call.values, 1e-4, 1e-4).all(axis=1)].tolist()

    def sample_calls(self, tests: Indices) -> list[Call]:
        conditions = self.sample_conditions
        return [Call(self.sample[test, None], condition=str(conditions[test])) for test in tests]

    def score_sample(self) -> Iterator[RawScores]:
        for span in spans(len(self.sample), SCORES_AT_ONCE // len(self.models)):
            yield self.score(self.sample_calls(np.arange(span.start, span.stop)), None)

    @cached_property
    def _model_features(self) -> Matrix:
        return self.backend.model_features(self.models)

    @cached_property
    def _cohort(self) -> VectorCohort:
        return VectorCohort(self.backend, self.members, self.models, self.models[:0])

    @cached_property
    def _closeness(self) -> Matrix:
        return self.backend.closeness(self.models, self.models)

    def _vector(self, sample: Sample) -> Vector:
        """A float32 copy of the sample."""
        if isinstance(sample, str | os.PathLike):
            raise ScorenormError(
                f"this bundle takes vectors, not audio such as {os.fspath(sample)!r}. Extract the "
                "vector with the model that the benchmark's vectors came from."
            )
        try:
            with np.errstate(over="ignore"):
                vector = np.array(sample, np.float32).squeeze()
        except (TypeError, ValueError):
            raise ScorenormError("a sample must be a vector of numbers.") from None
        if vector.shape != (self.dimensions,):
            found = f"{vector.size} dimensions" if vector.ndim < 2 else f"the shape {vector.shape}"
            raise ScorenormError(
                f"the vector has {found}, but the bundle's have {self.dimensions}. Give one "
                "vector per sample, from the model that the benchmark's vectors came from."
            )
        if not np.isfinite(vector).all():
            raise ScorenormError(
                "the vector holds NaN or infinite values. Extract it again; empty audio is the "
                "usual cause."
            )
        if not vector.any():
            raise ScorenormError("the vector is zero, and so has no score. Extract it again.")
        return vector

    def _transformed(self, vectors: Matrix, count: int) -> Matrix:
        with np.errstate(over="ignore", invalid="ignore"):
            vectors = self.backend.transform(vectors, np.array([count]))
        if np.isnan(vectors[0, 0]):
            raise ScorenormError(
                "after averaging and subtracting the mean, the vector has length zero or "
                "overflows, and so has no score. Check where it came from."
            )
        return vectors
