"""A GMM system in a bundle: with its front end, and the speech that a new model is scored on."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.audio.recording import Recording
from scorenorm.audio.speech import DETECTORS
from scorenorm.errors import NoSpeechError
from scorenorm.features.front_end import FrontEnd
from scorenorm.features.store import FeatureStore
from scorenorm.norms.needs import Need
from scorenorm.protocols.segments import load_segments
from scorenorm.scores import Decisions, Pairs, RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.gmm.speech import hear, session_of, session_unit
from scorenorm.systems.gmm.system import Gmms, load_detectors, load_models, load_world
from scorenorm.systems.gmm.tables import CohortScores, SegmentScores, closeness_of
from scorenorm.systems.scorer import Call, Members, Scorer, SystemInput
from scorenorm.voices.listener import Listener

_COHORT_NEEDS = {Need.MODEL_COHORT, Need.TEST_COHORT}
_LISTS = ("models", "enrolments", "members", "member_speech", "detectors", "sample")
_ARRAYS = ("world", "model_cohort", "member_speakers", "member_conditions", "closeness")


@dataclass(frozen=True, eq=False, kw_only=True)
class GmmScorer(Gmms, Scorer):
    """Its settings also have the `rate`, and the unit of a `session`."""

    hears_audio: ClassVar[bool] = True
    keeps_frames: ClassVar[bool] = True

    needs: Collection[Need]
    enrolments: list[Matrix]  # each model's frames, for its closeness to a new one
    member_speech: list[Matrix]  # the cohort's frames, for a new model's E
    sample: list[Matrix]
    sample_scores: SegmentScores  # kept, since scoring them again would take as long as the run
    # In verification, few of the benchmark's models ever meet the sample. Their scores are NaN.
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
        raw, zeros = RawScores.load(parts["raw"]), np.zeros(len(tests))
        models, store = list(load_models(parts["models"])), FeatureStore(parts["features"])
        enrolled, tested = (load_segments(parts["protocol"], role) for role in ("enrol", "test"))
        cohort = raw.cohort if _COHORT_NEEDS & set(needs) else None
        conditions = raw.conditions if Need.CONDITIONS in needs else None
        closeness = raw.closeness if Need.CLOSENESS in needs else None
        uses_world = settings["type"] == "gmm_map" or cohort or Need.WORLD in needs
        members = load_segments(parts["cohort"], "cohort") if Need.MODEL_COHORT in needs else []
        own = {
            "rate": parts["features"][0].json("rate"),
            "session": session_unit(enrolled, tested),
            "condition_names": conditions.names if conditions else [],
        }
        return cls(
            needs=needs,
            settings=settings | own,
            models=models,
            enrolments=[] if closeness is None else list(map(store.speech, enrolled)),
            members=list(load_models(parts["cohort_models"])) if Need.TEST_COHORT in needs else [],
            member_speech=[FeatureStore(parts["cohort_features"]).speech(one) for one in members],
            detectors=list(load_detectors(parts["detectors"]).values()) if conditions else [],
            sample=[store.speech(tested[test]) for test in tests],
            sample_scores=SegmentScores(
                np.full((len(tests), len(models)), np.nan)
                if raw.watchlist is None
                else raw.watchlist[tests],
                zeros if raw.world is None else raw.world[tests],
                cohort.of_tests(tests)
                if cohort and Need.TEST_COHORT in needs
                else np.empty((len(tests), 0)),
                conditions.of_tests[tests] if conditions else zeros.astype(int),
            ),
            world=load_world(parts["world"] if uses_world else []),
            model_cohort=cohort.of_models(slice(None)) if cohort else np.empty((len(models), 0)),
            member_speakers=cohort.speakers if cohort else np.empty(0, int),
            member_conditions=conditions.of_members if conditions else np.empty(0, int),
            closeness=np.empty((0, 0)) if closeness is None else closeness,
        )

    @classmethod
    def tests_of_run(cls, parts: dict[str, Any], tests: Indices) -> list[Call]:
        store, tested = FeatureStore(parts["features"]), load_segments(parts["protocol"], "test")
        return [Call(store.speech(tested[t]), condition=tested[t].condition) for t in tests]

    @classmethod
    def load(cls, artifact: Artifact, needs: Collection[Need]) -> Self:
        fields: dict[str, Any] = {name: artifact.array(name) for name in _ARRAYS}
        for name, count in artifact.json("counts").items():
            fields[name] = [artifact.array(f"{name}/{number}") for number in range(count)]
        scores = SegmentScores._make(artifact.array(f"sample/{n}") for n in SegmentScores._fields)
        settings = {"session": "enrolment"} | artifact.json("settings")  # 0.1.0 recorded none
        return cls(needs=needs, settings=settings, sample_scores=scores, **fields)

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

    def read(self, sample: SystemInput) -> Call:
        recording, rate = Recording.of(sample), self.settings["rate"]
        samples = recording.samples_to_score(rate)
        statics = self._front_end.piece(samples)
        frames, heard = hear(self._front_end, [[statics]])
        if not heard:
            raise NoSpeechError(
                f"{recording}: it holds only silence, noise, tones or music, or an instant of "
                "speech. Check the recording."
            )
        path = os.path.abspath(recording.source) if isinstance(recording.source, str) else ""
        return Call(frames, heard * len(samples) / rate, statics=statics, path=path)

    def with_models(self, enrolments: Sequence[Sequence[Call]]) -> Self:
        speech = list(map(self._speech, enrolments))
        added = replace(self, models=list(map(self.enrol, speech)), members=(), detectors=())
        cohort: Matrix = np.zeros((len(speech), self.model_cohort.shape[1]))
        if self.member_speech:
            unlabelled = [""] * len(self.member_speech)
            cohort = added.score_segments(self.member_speech, unlabelled)[0].of_models
        watchlist = np.hstack([self.sample_scores.watchlist, added.score_models(self.sample)])
        grown = replace(
            self,
            models=[*self.models, *added.models],
            model_cohort=np.vstack([self.model_cohort, cohort]),
            sample_scores=self.sample_scores._replace(watchlist=watchlist),
        )
        if Need.CLOSENESS not in self.needs:
            return grown
        speech = self.enrolments + speech
        closeness = closeness_of(grown.score_models(speech))
        return replace(grown, enrolments=speech, closeness=closeness)

    def keeping(self, models: Mask, tests: Mask) -> Self:
        scores = self.sample_scores.rows(tests)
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
        frames, labels = [call.values for call in calls], [call.condition for call in calls]
        if Need.WATCHLIST not in self.needs:
            return self._raw(*self.score_segments(frames, labels, pairs))
        scores, _ = self.score_segments(frames, labels)
        return self._raw(scores, Decisions.within(scores.watchlist, pairs))

    def find(self, call: Call) -> list[int]:
        return [
            test
            for test, frames in enumerate(self.sample)
            if frames.shape == call.values.shape and np.allclose(frames, call.values, atol=1e-4)
        ]

    def sample_calls(self, tests: Indices) -> list[Call]:
        names, conditions = [*self.settings["condition_names"], ""], self.sample_scores.conditions
        return [Call(self.sample[test], condition=names[conditions[test]]) for test in tests]

    def score_sample(self, tests: Indices, pairs: Pairs | None = None) -> RawScores:
        scores = self.sample_scores.rows(tests)
        if pairs:
            models = np.unique(pairs.model)
            scores.watchlist[:, models] = self._sample_table(models, tests)
        return self._raw(scores, Decisions.within(scores.watchlist, pairs))

    def with_tests(self, calls: Sequence[Call]) -> Self:
        frames, labels = [call.values for call in calls], [call.condition for call in calls]
        if np.isnan(self.sample_scores.watchlist).any():
            scores = replace(self, models=()).score_segments(frames, labels)[0]
            scores = scores._replace(watchlist=np.full((len(calls), len(self.models)), np.nan))
        else:
            scores = self.score_segments(frames, labels)[0]
        joined = SegmentScores._make(
            map(np.concatenate, zip(self.sample_scores, scores, strict=True))
        )
        return replace(self, sample=[*self.sample, *frames], sample_scores=joined)

    def likeness(self, models: Indices, tests: Indices) -> Matrix:
        """Minus the world's score or, without one, the test's mean over the models."""
        scores = self.sample_scores.rows(tests)
        table = self._sample_table(models, tests)
        if len(self.world):
            return table - scores.world[:, None]
        scores.watchlist[:, models] = table
        return table - np.nanmean(scores.watchlist, axis=1, keepdims=True)

    def members_for(self, models: Indices) -> Members:
        conditions = self.member_conditions
        conditions = conditions if len(conditions) else 0 * self.member_speakers
        return Members(self.model_cohort[models].T, self.member_speakers, conditions)

    def keeping_members(self, members: Indices) -> Self:
        def kept(values: Any) -> Any:
            return [values[member] for member in members] if len(values) else []

        of_tests = self.sample_scores.cohort
        return replace(
            self,
            members=kept(self.members),
            member_speech=kept(self.member_speech),
            member_speakers=self.member_speakers[members],
            member_conditions=np.array(kept(self.member_conditions), int),
            model_cohort=self.model_cohort[:, members],
            sample_scores=self.sample_scores._replace(
                cohort=of_tests[:, members] if of_tests.shape[1] else of_tests
            ),
        )

    def listener(self) -> Listener:
        """A window's vector is the mean and log deviation of its louder frames' cepstra."""
        settings, rate = self.settings["features"], self.settings["rate"]
        front_end = FrontEnd(settings | {"speech": "all"}, rate)

        def moments(samples: Vector) -> Vector:
            piece = front_end.piece(samples)
            cepstra = piece[piece[:, -1] >= np.quantile(piece[:, -1], 0.3), :-1]
            return np.append(cepstra.mean(axis=0), np.log(cepstra.std(axis=0) + 1e-6))

        detector = DETECTORS[settings.get("speech", "auto")]
        return Listener(rate, detector, lambda windows: np.array(list(map(moments, windows))))

    def hearing_all(self) -> Self:
        features = self.settings["features"] | {"speech": "all"}
        return replace(self, settings={**self.settings, "features": features})

    def _sample_table(self, models: Indices, tests: Indices) -> Matrix:
        table = self.sample_scores.watchlist[np.ix_(tests, models)]
        if (unknown := np.isnan(table).any(axis=0)).any():
            some = replace(self, models=[self.models[model] for model in models[unknown]])
            table[:, unknown] = some.score_models([self.sample[test] for test in tests])
        return table

    def _speech(self, enrolment: Sequence[Call]) -> Matrix:
        """Audio that is not in a file counts as files of one folder."""
        sessions: dict[str, list[Any]] = {}
        for number, call in enumerate(enrolment):
            session = session_of(call.path or str(number), self.settings["session"])
            sessions.setdefault(session, []).append(call.statics)
        return self._front_end.speech(list(sessions.values()))

    def _raw(self, scores: SegmentScores, decisions: Decisions) -> RawScores:
        members = self.member_speakers, self.member_conditions, self.settings["condition_names"]
        return scores.raw(
            decisions, self.closeness, CohortScores(self.model_cohort, None, *members)
        )

    @cached_property
    def _front_end(self) -> FrontEnd:
        return FrontEnd(self.settings["features"], self.settings["rate"])
