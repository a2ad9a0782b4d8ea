"""A GMM system with its front end, models and cohort, in a bundle."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.features.recording import read_recording, speech_frames
from scorenorm.features.store import FeatureStore
from scorenorm.models.gmm import FrameBatch, GmmBank, batches
from scorenorm.models.gmm_map import MapBank, map_offsets
from scorenorm.norms.needs import Need
from scorenorm.protocols.segments import load_segments
from scorenorm.scores import Conditions, Decisions, Pairs, RawScores, StoredCohort
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.gmm.enrol import train_model
from scorenorm.systems.gmm.mixtures import AdaptedMixtures, Mixtures, StoredModels
from scorenorm.systems.gmm.score import BATCH_FRAMES
from scorenorm.systems.gmm.speech import is_speechless
from scorenorm.systems.gmm.storage import load_world, packed, unpacked
from scorenorm.systems.scorer import Call, Sample, Scorer

_COHORT_NEEDS = {Need.MODEL_COHORT, Need.TEST_COHORT}
_LISTS = ("models", "enrolments", "members", "member_speech", "detectors", "sample")
_ARRAYS = ("world", "model_cohort", "member_speakers", "member_conditions", "closeness")


class _TestScores(NamedTuple):
    """All that methods need of some tests. What they do not need is zero, or has no columns."""

    watchlist: Matrix  # (tests, models)
    world: Vector
    cohort: Matrix  # X, minus the world's score
    conditions: Indices


@dataclass(frozen=True, eq=False)
class GmmScorer(Scorer):
    """Models are kept as the workflow stores them. Lists that no method needs are empty."""

    hears_audio: ClassVar[bool] = True
    keeps_frames: ClassVar[bool] = True

    needs: Collection[Need]
    settings: dict[str, Any]  # the system's, with `seed`, `rate` and `condition_names`
    models: list[Matrix]
    enrolments: list[Matrix]  # each model's frames, for its closeness to a new one
    members: list[Matrix]  # the cohort's models, for X
    member_speech: list[Matrix]  # the cohort's frames, for a new model's E
    detectors: list[Matrix]  # one model per condition
    sample: list[Matrix]
    sample_scores: _TestScores  # kept, since scoring them again would take as long as the run
    world: Matrix  # no rows without a world model
    model_cohort: Matrix  # E, minus the world's score
    member_speakers: Indices
    member_conditions: Indices
    closeness: Matrix

    @classmethod
    def of_run(
        cls,
        parts: dict[str, Any],
        settings: dict[str, Any],
        needs: Collection[Need],
        tests: Indices,
    ) -> Self:
        def speech(role: str, source: str, features: str, need: Need) -> list[Matrix]:
            segments = load_segments(parts[source], role) if need in needs else []
            return [FeatureStore(parts[features]).speech(segment) for segment in segments]

        raw, nothing = RawScores.load(parts["raw"]), np.empty((0, 0))
        models = StoredModels.read(parts["models"])
        cohort = raw.cohort if _COHORT_NEEDS & set(needs) else None
        conditions = raw.conditions if Need.CONDITIONS in needs else None
        names = conditions.names if conditions else []
        detected = range(
            len(parts["detectors"].json("names")) if names and parts["detectors"] else 0
        )
        has_world = settings["type"] == "gmm_map" or cohort or Need.WORLD in needs
        store, segments = FeatureStore(parts["features"]), load_segments(parts["protocol"], "test")
        zeros = np.zeros(len(tests), int)
        return cls(
            needs=needs,
            settings=settings
            | {"rate": parts["features"][0].json("rate"), "condition_names": names},
            models=models,
            enrolments=speech("enrol", "protocol", "features", Need.CLOSENESS),
            members=StoredModels.read(parts["cohort_models"]) if Need.TEST_COHORT in needs else [],
            member_speech=speech("cohort", "cohort", "cohort_features", Need.MODEL_COHORT),
            detectors=[parts["detectors"].array(f"models/{number}") for number in detected],
            sample=[store.speech(segments[test]) for test in tests],
            sample_scores=_TestScores(
                np.zeros((len(tests), len(models)))
                if raw.watchlist is None
                else raw.watchlist[tests],
                np.zeros(len(tests)) if raw.world is None else raw.world[tests],
                cohort.of_tests(tests) if cohort else np.empty((len(tests), 0)),
                conditions.of_tests[tests] if conditions else zeros,
            ),
            world=packed(load_world(parts["world"])) if has_world else nothing,
            model_cohort=cohort.of_models(slice(None)) if cohort else np.empty((len(models), 0)),
            member_speakers=cohort.speakers if cohort else zeros[:0],
            member_conditions=conditions.of_members if conditions else zeros[:0],
            closeness=raw.closeness
            if raw.closeness is not None and Need.CLOSENESS in needs
            else nothing,
        )

    @classmethod
    def load(cls, artifact: Artifact, needs: Collection[Need]) -> Self:
        fields: dict[str, Any] = {name: artifact.array(name) for name in _ARRAYS}
        for name, count in artifact.json("counts").items():
            fields[name] = [artifact.array(f"{name}/{number}") for number in range(count)]
        scores = _TestScores(*(artifact.array(f"sample/{name}") for name in _TestScores._fields))
        return cls(needs, artifact.json("settings"), sample_scores=scores, **fields)

    def save(self, out: ArtifactWriter) -> None:
        out.json("settings", self.settings)
        out.json("counts", {name: len(getattr(self, name)) for name in _LISTS})
        for name in _ARRAYS:
            out.array(name, getattr(self, name))
        for name in _LISTS:
            for number, values in enumerate(getattr(self, name)):
                out.array(f"{name}/{number}", values)
        for name, values in self.sample_scores._asdict().items():
            out.array(f"sample/{name}", values)

    def read(self, sample: Sample) -> Call:
        rate = self.settings["rate"]
        samples = read_recording(sample, rate)
        frames = speech_frames(samples, rate, self.settings["features"])
        if is_speechless(frames):
            raise ScorenormError(
                f"{sample!s}: it holds only an instant of sound. Give more speech."
            )
        return Call(frames, len(samples) / rate)

    def with_models(self, enrolments: Sequence[Sequence[Call]]) -> Self:
        speech = [np.concatenate([call.values for call in own]) for own in enrolments]
        added = list(map(self._learn, speech))
        grown = replace(self, models=self.models + added)
        if Need.CLOSENESS in self.needs:
            # The symmetric cross-likelihood ratio, as in `gather`.
            scores = self._scores_of(self.enrolments + speech, grown.models)
            ratios = scores - np.diag(scores)[:, None]
            grown = replace(grown, enrolments=self.enrolments + speech, closeness=ratios + ratios.T)
        e: Matrix = np.zeros((len(added), self.model_cohort.shape[1]))
        if self.member_speech:
            e = self._scores_of(self.member_speech, added, relative=True).T
        watchlist = np.hstack([self.sample_scores.watchlist, self._scores_of(self.sample, added)])
        return replace(
            grown,
            model_cohort=np.vstack([self.model_cohort, e]),
            sample_scores=self.sample_scores._replace(watchlist=watchlist),
        )

    def keeping(self, models: Mask, tests: Mask) -> Self:
        scores = _TestScores._make(values[tests] for values in self.sample_scores)
        return replace(
            self,
            models=list(compress(self.models, models)),
            enrolments=list(compress(self.enrolments, models)),
            model_cohort=self.model_cohort[models],
            closeness=self.closeness[np.ix_(models, models)] if self.enrolments else self.closeness,
            sample=list(compress(self.sample, tests)),
            sample_scores=scores._replace(watchlist=scores.watchlist[:, models]),
        )

    def score(self, calls: Sequence[Call], pairs: Pairs | None) -> RawScores:
        frames = [call.values for call in calls]
        speech, count = self._kind.prepare(frames), len(calls)
        if pairs is None or Need.WATCHLIST in self.needs:
            watchlist = self._enrolled.score(speech)
        else:  # only the claimed pairs are scored
            watchlist = np.zeros((count, len(self.models)))
            for test in np.unique(pairs.test).tolist():
                models = pairs.model[pairs.test == test]
                watchlist[test, models] = self._enrolled.score(speech, test, models)[0]
        world = self._kind.world_scores(speech) if len(self.world) else np.zeros(count)
        x = np.zeros((count, len(self.member_speakers)))
        if self.members:
            x = self._cohort.score(speech) - world[:, None]
        if self.detectors:
            conditions = self._detector.score(FrameBatch.of(frames)).argmax(axis=1)
        else:
            labels = [call.condition for call in calls]
            conditions = Conditions.of_labels([], labels, self.settings["condition_names"]).of_tests
        return self._raw(_TestScores(watchlist, world, x, conditions), pairs)

    def find(self, call: Call) -> list[int]:
        return [
            test
            for test, frames in enumerate(self.sample)
            if frames.shape == call.values.shape and np.allclose(frames, call.values, atol=1e-4)
        ]

    def sample_calls(self, tests: Indices) -> list[Call]:
        names, conditions = [*self.settings["condition_names"], ""], self.sample_scores.conditions
        return [Call(self.sample[test], condition=names[conditions[test]]) for test in tests]

    def score_sample(self, tests: slice) -> RawScores:
        return self._raw(_TestScores._make(each[tests] for each in self.sample_scores), None)

    def _raw(self, scores: _TestScores, pairs: Pairs | None) -> RawScores:
        cohort = StoredCohort(self.model_cohort, scores.cohort, None, self.member_speakers)
        names = self.settings["condition_names"]
        return RawScores(
            Decisions.within(scores.watchlist, pairs),
            scores.watchlist,
            self.closeness,
            scores.world,
            cohort,
            Conditions(names, self.member_conditions, scores.conditions),
        )

    def _learn(self, frames: Matrix) -> Matrix:
        settings = self.settings
        if settings["type"] == "gmm_map":
            return map_offsets(unpacked(self.world), frames, relevance=settings["relevance"])
        return train_model(frames, settings["components"], settings["iterations"], settings["seed"])

    def _scores_of(
        self, segments: list[Matrix], models: list[Matrix], *, relative: bool = False
    ) -> Matrix:
        """(segments, models); if `relative`, minus the world's score."""
        bank = self._kind.bank(models)
        blocks: list[Matrix] = [np.empty((0, len(models)))]
        for speech in map(self._kind.prepare, batches(segments, BATCH_FRAMES)):
            world = self._kind.world_scores(speech)[:, None] if relative else 0
            blocks.append(bank.score(speech) - world)
        return np.vstack(blocks)

    @cached_property
    def _kind(self) -> Mixtures:
        if self.settings["type"] == "gmm_map":
            return AdaptedMixtures(unpacked(self.world), self.settings["top_components"])
        return Mixtures(unpacked(self.world) if len(self.world) else None)

    @cached_property
    def _enrolled(self) -> GmmBank | MapBank:
        return self._kind.bank(self.models)

    @cached_property
    def _cohort(self) -> GmmBank | MapBank:
        return self._kind.bank(self.members)

    @cached_property
    def _detector(self) -> GmmBank:
        return GmmBank(list(map(unpacked, self.detectors)))
