"""Speaker vectors under a back end. The workflow, `norm` and bundles all score with this."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.audio.recording import Audio, Recording
from scorenorm.backends.base import Backend, load_backend, save_backend, to_unit_length
from scorenorm.backends.embedded import Embedded, VectorCohort, VectorScores, pair_scores
from scorenorm.errors import ScorenormError
from scorenorm.norms.needs import Need
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Conditions, Decisions, Pairs, RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.embeddings.groups import mean_vector
from scorenorm.systems.scorer import Call, Members, Scorer, SystemInput
from scorenorm.tasks.registry import task_of

MAX_WATCHLIST_SCORES = 150_000_000
_OF_WATCHLIST = frozenset({Need.WATCHLIST, Need.CLOSENESS})
_ARRAYS = ("models", "members", "member_conditions", "sample", "sample_conditions")


@dataclass(frozen=True, eq=False)
class VectorScorer(Scorer):
    """All its vectors are already transformed by the back end.

    Model i is `models[model_rows[i]]`, and likewise for the sample. In a benchmark the two are one
    matrix, so that speech which is both a model and a test meets the cohort only once.
    """

    hears_audio: ClassVar[bool] = False

    needs: Collection[Need]
    backend: Backend
    dimensions: int  # of a vector as it is given
    models: Matrix
    model_rows: Indices
    members: Matrix  # no rows if no method needs a cohort
    member_conditions: NDArray[np.str_]
    sample: Matrix
    sample_rows: Indices
    sample_conditions: NDArray[np.str_]
    member_speakers: Indices | None = None  # as in `Embedded`

    @staticmethod
    def of_protocol(
        embedded: Embedded, dimensions: int, member_conditions: Sequence[str], trials: Trials
    ) -> "VectorScorer":
        """With all the protocol's tests as its sample, and able to serve any method."""
        vectors, members = embedded.vectors, embedded.members
        needs = set(_OF_WATCHLIST) if task_of(trials).has_watchlist else set()
        return VectorScorer(
            needs=needs if members is None else needs | {Need.CONDITIONS},
            backend=embedded.backend,
            dimensions=dimensions,
            models=vectors,
            model_rows=embedded.model_rows,
            members=vectors[:0] if members is None else members,
            member_conditions=np.array(member_conditions, str),
            sample=vectors,
            sample_rows=embedded.test_rows,
            sample_conditions=np.array(trials.tests.conditions, str),
            member_speakers=None if members is None else embedded.member_speakers,
        )

    @classmethod
    def of_run(
        cls,
        parts: dict[str, Any],
        settings: dict[str, Any],
        needs: Collection[Need],
        tests: Indices,
    ) -> "VectorScorer":
        raw, trials = parts["raw"], Trials.load(parts["protocol"])
        embedded, conditions = Embedded.load(raw), []
        if embedded.members is not None and set(needs) - _OF_WATCHLIST:
            conditions = _member_conditions(raw)
        else:
            embedded = replace(embedded, members=None)
        whole = cls.of_protocol(embedded, raw.json("dimensions"), conditions, trials)
        kept = np.isin(np.arange(len(trials.tests)), tests)
        return replace(whole, needs=needs).keeping(np.ones(len(trials.models), bool), kept)

    @classmethod
    def tests_of_run(cls, parts: dict[str, Any], tests: Indices) -> list[Call]:
        embedded, side = Embedded.load(parts["raw"]), Trials.load(parts["protocol"]).tests
        vectors = embedded.vectors[embedded.test_rows[tests], None]
        return [Call(v, condition=side.conditions[t]) for v, t in zip(vectors, tests, strict=True)]

    @classmethod
    def members_of_run(cls, parts: dict[str, Any]) -> tuple[list[Call], Indices]:
        if (cohort := Embedded.load(parts["raw"]).cohort) is None:
            return super().members_of_run(parts)
        labelled = zip(cohort.members[:, None], _member_conditions(parts["raw"]), strict=True)
        return [Call(values, condition=label) for values, label in labelled], cohort.speakers

    @classmethod
    def load(cls, artifact: Artifact, needs: Collection[Need]) -> "VectorScorer":
        arrays = {name: artifact.array(name) for name in _ARRAYS}
        if "member_speakers" in artifact:
            arrays["member_speakers"] = artifact.array("member_speakers")
        arrays["model_rows"] = np.arange(len(arrays["models"]))
        arrays["sample_rows"] = np.arange(len(arrays["sample"]))
        return VectorScorer(needs, load_backend(artifact), artifact.json("dimensions"), **arrays)

    def save(self, out: ArtifactWriter) -> None:
        save_backend(out, self.backend)
        out.json("dimensions", self.dimensions)
        own = self._holding(self._enrolled, self.sample[self.sample_rows])
        for name in _ARRAYS:
            out.array(name, getattr(own, name))
        if self.member_speakers is not None:
            out.array("member_speakers", self.member_speakers)

    def read(self, sample: SystemInput) -> Call:
        vector = self._vector(sample)
        return Call(self._transformed(vector[None].copy(), 1), vector=vector)

    def with_models(self, enrolments: Sequence[Sequence[Call]]) -> Self:
        models = [self._enrolled]
        for calls in enrolments:
            models.append(self._model(calls))
        return self._holding(np.concatenate(models), self.sample[self.sample_rows])

    def keeping(self, models: Mask, tests: Mask) -> Self:
        kept = self._holding(self._enrolled[models], self.sample[self.sample_rows[tests]])
        return replace(kept, sample_conditions=self.sample_conditions[tests])

    def score(self, calls: Sequence[Call], pairs: Pairs | None) -> RawScores:
        tests = calls[0].values if len(calls) == 1 else np.concatenate([c.values for c in calls])
        return self._score(tests, None, [call.condition for call in calls], pairs)

    def score_protocol(self, trials: Trials) -> RawScores:
        """The task's decisions on the trials that it was made with."""
        task, models, tests = task_of(trials), len(trials.models), len(trials.tests)
        if task.has_watchlist and (count := models * (models + tests)) > MAX_WATCHLIST_SCORES:
            raise ScorenormError(
                f"an open set of {models:,} models and {tests:,} tests needs {count:,} scores, "
                f"and the limit is {MAX_WATCHLIST_SCORES:,}. Use fewer tests or models."
            )
        raw = self._score(
            self.sample, self.sample_rows, trials.tests.conditions, task.pairs(trials)
        )
        return task.decide(raw, trials)

    def find(self, call: Call) -> list[int]:
        alike = np.isclose(self.sample[self.sample_rows, 0], call.values[0, 0], 1e-4, 1e-4)
        vectors = self.sample[self.sample_rows[tests := np.flatnonzero(alike)]]
        return tests[np.isclose(vectors, call.values, 1e-4, 1e-4).all(axis=1)].tolist()

    def sample_calls(self, tests: Indices) -> list[Call]:
        rows, conditions = self.sample_rows[tests], self.sample_conditions[tests].tolist()
        return [
            Call(self.sample[row, None], condition=condition)
            for row, condition in zip(rows, conditions, strict=True)
        ]

    def score_sample(self, tests: Indices, pairs: Pairs | None = None) -> RawScores:
        conditions = self.sample_conditions[tests].tolist()
        return self._score(self.sample, self.sample_rows[tests], conditions, pairs, dense=True)

    def with_tests(self, calls: Sequence[Call]) -> Self:
        sample = np.concatenate([self.sample[self.sample_rows], *(call.values for call in calls)])
        conditions = np.append(self.sample_conditions, [call.condition for call in calls])
        return replace(self._holding(self._enrolled, sample), sample_conditions=conditions)

    def likeness(self, models: Indices, tests: Indices) -> Matrix:
        return self.backend.score(self._enrolled[models], self.sample[self.sample_rows[tests]])

    def likeness_among(self, calls: Sequence[Call]) -> Matrix:
        return self.backend.score(values := np.concatenate([c.values for c in calls]), values)

    def members_for(self, models: Indices) -> Members:
        if not len(self.members):
            return super().members_for(models)
        conditions = np.unique(self.member_conditions, return_inverse=True)[1]
        return Members(self._cohort.of_models(models).T, self._cohort.speakers, conditions)

    def keeping_members(self, members: Indices) -> Self:
        return replace(
            self,
            members=self.members[members],
            member_conditions=self.member_conditions[members],
            member_speakers=self._cohort.speakers[members],
        )

    def with_members(self, calls: Sequence[Call], speakers: Indices) -> Self:
        if not len(self.members):
            return self
        own = self._cohort.speakers
        return replace(
            self,
            members=np.concatenate([self.members, *(call.values for call in calls)]),
            member_conditions=np.append(self.member_conditions, [c.condition for c in calls]),
            member_speakers=np.append(own, own.max() + 1 + speakers),
        )

    def model_call(self, model: int) -> Call:
        return Call(self.models[self.model_rows[[model]]])

    def _model(self, calls: Sequence[Call]) -> Matrix:
        if all(call.vector is not None for call in calls):
            mean = mean_vector(np.array([call.vector for call in calls]))
            return self._transformed(mean[None], len(calls))
        # A stored model stands in for some samples, so the mean is taken after the back end.
        values = np.concatenate([call.values for call in calls])
        direction = to_unit_length(mean_vector(self.backend.directions(values))[None])
        counted = self.backend.transform(np.array([calls[-1].vector]), np.array([len(calls)]))
        return self.backend.redirected(counted, direction)

    def _score(
        self,
        tests: Matrix,
        rows: Indices | None,
        labels: list[str],
        pairs: Pairs | None,
        *,
        dense: bool = False,
    ) -> RawScores:
        """Of these `rows` of `tests`, or of all. `labels` are their conditions.

        `dense` pairs take most of their models with most tests, so one product is quicker.
        """
        watchlist = closeness = cohort = conditions = None
        if pairs is None or Need.WATCHLIST in self.needs:
            features = self.backend.test_features(tests if rows is None else tests[rows])
            watchlist = features @ self._model_features.T
            decisions = Decisions.within(watchlist, pairs)
        elif dense and rows is not None:
            models, at = np.unique(pairs.model, return_inverse=True)
            table = self.backend.score(self.models[self.model_rows[models]], tests[rows])
            decisions = Decisions.of_pairs(pairs, table[pairs.test, at])
        else:
            sides = self.model_rows[pairs.model], pairs.test if rows is None else rows[pairs.test]
            decisions = Decisions.of_pairs(
                pairs, pair_scores(self.backend, self.models, *sides, tests)
            )
        if Need.CLOSENESS in self.needs:
            closeness = self._closeness
        if len(self.members):
            cohort = self._cohort.for_calls(tests, rows)
        if Need.CONDITIONS in self.needs:
            conditions = Conditions.of_labels(self.member_conditions.tolist(), labels)
        raw = RawScores(decisions, watchlist, closeness, None, cohort, conditions)
        if Need.VECTORS in self.needs:
            return VectorScores(**vars(raw), vectors=cohort or self._cohort.for_calls(tests, rows))
        return raw

    def _holding(self, models: Matrix, sample: Matrix) -> Self:
        held = replace(self, models=models, model_rows=np.arange(len(models)))
        return replace(held, sample=sample, sample_rows=np.arange(len(sample)))

    @property
    def _enrolled(self) -> Matrix:
        return self.models[self.model_rows]

    @cached_property
    def _model_features(self) -> Matrix:
        return self.backend.model_features(self._enrolled)

    @cached_property
    def _cohort(self) -> VectorCohort:
        sides = self.models, self.models[:0], self.model_rows, None
        return VectorCohort(self.backend, self.members, *sides, self.member_speakers)

    @cached_property
    def _closeness(self) -> Matrix:
        return self.backend.closeness(enrolled := self._enrolled, enrolled)

    def _vector(self, sample: SystemInput) -> Vector:
        """A float32 copy of the sample."""
        if isinstance(sample, Audio):
            raise ScorenormError(
                f"this bundle takes vectors, not audio such as {Recording.of(sample).name!r}. "
                "Extract the vector with the model that the benchmark's vectors came from."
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


def _member_conditions(raw: Artifact) -> list[str]:
    names = [*raw.json("conditions/names"), ""]
    return [names[each] for each in raw.array("conditions/members")]
