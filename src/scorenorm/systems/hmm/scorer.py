"""An HMM system in a bundle: with its front end, its lexicon, and a sample of the tests."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix
from scorenorm.audio.recording import Recording
from scorenorm.audio.speech import DETECTORS
from scorenorm.corpora.lexicon import Lexicon
from scorenorm.errors import NoSpeechError, ScorenormError
from scorenorm.features.front_end import FrontEnd
from scorenorm.features.store import FeatureStore
from scorenorm.models.hmm.adapt import Stored
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.norms.needs import Need
from scorenorm.protocols.prompts import MAX_SECONDS
from scorenorm.protocols.segments import Segment, load_segments
from scorenorm.scores import Decisions, Pairs, RawScores, StateScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.hmm.stored import load_model, load_models, save_model
from scorenorm.systems.hmm.system import Hmms, Spoken
from scorenorm.systems.scorer import Call, Members, Scorer, SystemInput

MEMBER_UTTERANCES = 3  # of each cohort member, to tell whether a newcomer is that member
_NO_MODELS = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False, kw_only=True)
class HmmScorer(Scorer):
    """Its calls need their `text`."""

    hears_audio: ClassVar[bool] = True
    keeps_frames: ClassVar[bool] = True

    needs: Collection[Need]
    settings: dict[str, Any]  # `features`, `rate`, `adaptation`, `lexicon` and `speech`
    phones: PhoneModels
    members: list[Stored]
    member_speakers: Indices
    member_speech: list[list[Call]]
    models: list[Stored]
    sample: list[Call]
    sample_states: list[StateScores]  # under the phone models and, if it is needed, the cohort

    @classmethod
    def of_run(
        cls,
        parts: dict[str, Any],
        settings: dict[str, Any],
        needs: Collection[Need],
        tests: Indices,
    ) -> Self:
        world, shard, store = parts["world"], parts["features"][0], FeatureStore(parts["features"])
        cohort = load_segments(parts["protocol"], "cohort")
        models, states = list(load_models(parts["models"])), RawScores.load(parts["raw"]).states
        assert states is not None
        rows = 1 + len(cohort) * (Need.TEST_COHORT in needs)
        own = {"features": shard.json("settings"), "rate": shard.json("rate"), "speech": "auto"}
        own |= {"adaptation": parts["models"][0].json("adaptation")}
        return cls(
            needs=needs,
            settings=own | {"lexicon": world.json("lexicon")},
            phones=PhoneModels.load(world, "phones"),
            members=models[: len(cohort)],
            member_speakers=np.unique([each.speaker for each in cohort], return_inverse=True)[1],
            member_speech=[_calls(store, each)[:MEMBER_UTTERANCES] for each in cohort],
            models=models[len(cohort) :],
            sample=cls.tests_of_run(parts, tests),
            sample_states=[_rows(states.of_test(test), slice(rows)) for test in tests],
        )

    @classmethod
    def tests_of_run(cls, parts: dict[str, Any], tests: Indices) -> list[Call]:
        store, tested = FeatureStore(parts["features"]), load_segments(parts["protocol"], "test")
        return [call for test in tests for call in _calls(store, tested[test])]

    @classmethod
    def load(cls, artifact: Artifact, needs: Collection[Need]) -> Self:
        settings, speakers = artifact.json("settings"), artifact.array("member_speakers")
        front_end = FrontEnd(settings["features"], settings["rate"])
        models = [load_model(artifact, number) for number in range(artifact.json("count"))]

        def calls(name: str) -> list[Call]:
            described = artifact.json(name)
            statics = _split(artifact.array(name), [each.pop("frames") for each in described])
            return [
                Call(front_end.frames(own), statics=own, **each)
                for own, each in zip(statics, described, strict=True)
            ]

        speech = [calls(f"member_speech/{member}") for member in range(len(speakers))]
        states = _split(artifact.array("states"), artifact.json("states"))
        return cls(
            needs=needs,
            settings=settings,
            phones=PhoneModels.load(artifact, "phones"),
            members=models[: len(speakers)],
            member_speakers=speakers,
            member_speech=speech,
            models=models[len(speakers) :],
            sample=calls("sample"),
            sample_states=[StateScores(*each.T.astype(np.float64)) for each in states],
        )

    def save(self, out: ArtifactWriter) -> None:
        out.json("settings", self.settings)
        self.phones.save(out, "phones")
        out.array("member_speakers", self.member_speakers)
        out.json("count", len(self.members) + len(self.models))
        for number, model in enumerate([*self.members, *self.models]):
            save_model(out, number, model)
        for member, calls in enumerate(self.member_speech):
            _save_calls(out, f"member_speech/{member}", calls)
        _save_calls(out, "sample", self.sample)
        states = [np.array(each, np.float32).T for each in self.sample_states]
        out.json("states", list(map(len, states)))
        out.array("states", np.concatenate(states) if states else [])

    def read(self, sample: SystemInput) -> Call:
        recording, rate = Recording.of(sample), self.settings["rate"]
        end = min(recording.end, recording.start + MAX_SECONDS + 1)
        samples = recording.part(recording.start, end).samples_to_score(rate)
        if len(samples) > MAX_SECONDS * rate:
            raise ScorenormError(
                f"{recording}: it is longer than {MAX_SECONDS} s. Give only the answer to a prompt."
            )
        if not DETECTORS[self.settings["speech"]].spans(samples, rate):
            raise NoSpeechError(
                f"{recording}: it holds only silence, noise, tones or music, or an instant of "
                "speech. Check the recording."
            )
        statics = self._front_end.piece(samples)
        return Call(self._front_end.frames(statics), len(samples) / rate, statics=statics)

    def spoken(self, call: Call) -> Spoken:
        return Spoken(call.text, call.values, call.text, self._front_end.hop_seconds)

    def with_models(self, enrolments: Sequence[Sequence[Call]]) -> Self:
        added = [self.hmms.enrol(list(map(self.spoken, calls))) for calls in enrolments]
        grown = replace(self, models=[*self.models, *added])
        grown.hmms.require_room()
        return grown

    def keeping(self, models: Mask, tests: Mask) -> Self:
        return replace(
            self,
            models=list(compress(self.models, models)),
            sample=list(compress(self.sample, tests)),
            sample_states=list(compress(self.sample_states, tests)),
        )

    def score(self, calls: Sequence[Call], pairs: Pairs | None) -> RawScores:
        tests = list(map(self.spoken, calls))
        if pairs is None:
            table = self.hmms.plain_table(tests, np.arange(len(self.models)))
            return RawScores(Decisions.of_pairs(None), table)
        return self.hmms.score(tests, pairs, cohort=Need.TEST_COHORT in self.needs)

    def find(self, call: Call) -> list[int]:
        return [
            test
            for test, (frames, *_) in enumerate(self.sample)
            if frames.shape == call.values.shape and np.allclose(frames, call.values, atol=1e-3)
        ]

    def sample_calls(self, tests: Indices) -> list[Call]:
        return [self.sample[test] for test in tests]

    def score_sample(self, tests: Indices, pairs: Pairs | None = None) -> RawScores:
        if pairs is None:
            return self.score(self.sample_calls(tests), None)
        spoken = list(map(self.spoken, self.sample_calls(tests)))
        raw = self.hmms.score(spoken, pairs, known=[self.sample_states[test] for test in tests])
        self._sample_scores[tests[pairs.test], pairs.model] = raw.decisions.score
        return raw

    def with_tests(self, calls: Sequence[Call]) -> Self:
        cohort = Need.TEST_COHORT in self.needs
        states = [self.hmms.align(self.spoken(call), _NO_MODELS, cohort=cohort) for call in calls]
        return replace(
            self, sample=[*self.sample, *calls], sample_states=[*self.sample_states, *states]
        )

    def likeness(self, models: Indices, tests: Indices) -> Matrix:
        rows, columns = np.nonzero(np.isnan(self._sample_scores[np.ix_(tests, models)]))
        if len(rows):
            self.score_sample(tests, Pairs(models[columns], rows))
        return self._sample_scores[np.ix_(tests, models)]

    def members_for(self, models: Indices) -> Members:
        scores = np.empty((len(self.members), len(models)))
        for member, calls in enumerate(self.member_speech if len(models) else ()):
            scores[member] = self.hmms.plain_table(list(map(self.spoken, calls)), models).mean(0)
        return Members(scores, self.member_speakers, 0 * self.member_speakers)

    def keeping_members(self, members: Indices) -> Self:
        if len(set(members.tolist())) < 2:
            raise ScorenormError("that would leave one model in the cohort. Bundle a larger one.")
        rows = np.append(0, 1 + members) if Need.TEST_COHORT in self.needs else slice(1)
        return replace(
            self,
            members=[self.members[member] for member in members],
            member_speakers=self.member_speakers[members],
            member_speech=[self.member_speech[member] for member in members],
            sample_states=[_rows(states, rows) for states in self.sample_states],
        )

    def hearing_all(self) -> Self:
        return replace(self, settings=self.settings | {"speech": "all"})

    @cached_property
    def hmms(self) -> Hmms:
        pronounce = Lexicon(entries=self.settings["lexicon"]).pronounce
        models = [*self.members, *self.models]
        return Hmms(self.phones, self.settings["adaptation"], pronounce, models, len(self.members))

    @cached_property
    def _front_end(self) -> FrontEnd:
        return FrontEnd(self.settings["features"], self.settings["rate"])

    @cached_property
    def _sample_scores(self) -> Matrix:
        """The raw scores of (tests, models) so far, since one enrolment asks for them often."""
        return np.full((len(self.sample), len(self.models)), np.nan)


def _calls(store: FeatureStore, segment: Segment) -> list[Call]:
    return [
        Call(store.utterance(row), 0, segment.condition, statics=store.statics(row), text=row.text)
        for row, _, _ in segment.pieces
    ]


def _save_calls(out: ArtifactWriter, name: str, calls: Sequence[Call]) -> None:
    described = [{"frames": len(c.values), "text": c.text, "condition": c.condition} for c in calls]
    out.json(name, described)
    out.array(name, np.concatenate([call.statics for call in calls]) if calls else [])


def _split(joined: Matrix, lengths: Sequence[int]) -> list[Matrix]:
    return np.split(joined, np.cumsum(lengths, dtype=int))[:-1]


def _rows(states: StateScores, rows: Indices | slice) -> StateScores:
    return StateScores(states.sums[rows].copy(), states.frames[rows].copy())
