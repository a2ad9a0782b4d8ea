"""One row of a benchmark, ready to score new calls. A bundle never changes: edits make copies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.calibration.bounds import LlrBounds
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.threshold import Threshold
from scorenorm.calibration.voice_scale import VoiceScale
from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.formats.names import canonical
from scorenorm.norms.evidence import Evidence
from scorenorm.norms.stack import axes_in
from scorenorm.recogniser.drift import MOST_KNOWN, KnownCalls
from scorenorm.recogniser.measures import Measures
from scorenorm.recogniser.origins import Enrolment
from scorenorm.recogniser.reference import Reference
from scorenorm.recogniser.sample import Origin, SampleLabels, spread_over
from scorenorm.recogniser.systems import BundledSystem, BundleInput, read_by_each
from scorenorm.scores import Decisions, Pairs, RawScores
from scorenorm.systems.scorer import Call
from scorenorm.tasks.registry import OPEN_SET, TASKS
from scorenorm.voices.grouping import Grouping

if TYPE_CHECKING:
    from scorenorm.recogniser.login import TextCheck


class Match(NamedTuple):
    speaker: str  # the winner, even if not accepted; or the claimed speaker
    score: float  # normalised, as `scorenorm export` prints it
    llr: float  # the natural log-likelihood ratio
    accepted: bool  # the score is at least the threshold

    def __bool__(self) -> bool:
        """A plain tuple is always true, so `if login.verify(...)` would let everyone in."""
        return self.accepted

    @property
    def text_score(self) -> float | None:
        """How well the call fits its text, in a prompted bundle."""
        return None

    @property
    def text_accepted(self) -> bool | None:
        return None

    @property
    def several_voices(self) -> bool:
        """Then this is the best of them, or a claim that is not accepted whatever its score."""
        return isinstance(self, MatchAmongVoices)


class MatchAmongVoices(Match):
    __slots__ = ()


class _PromptedFields(NamedTuple):
    speaker: str
    score: float  # of the voice alone, as `llr` is
    llr: float
    accepted: bool  # the voice and the text both pass
    text_score: float
    text_accepted: bool


class PromptedMatch(_PromptedFields, Match):  # type: ignore[misc]
    __slots__ = ()


class Test(NamedTuple):
    """A call as each system has read it, with its quality measures."""

    calls: dict[str, Call]
    measures: Vector
    alone: bool = True  # it has one voice; otherwise no claim on it is accepted
    best: Match | None = None  # of several voices


@dataclass(frozen=True, eq=False)
class Bundle:
    task: str
    method: str
    cohort_size: int | None
    false_alarm_rate: float
    speakers: tuple[str, ...]  # one for each model
    provenance: dict[str, Any]
    systems: dict[str, BundledSystem]  # the members of a fusion by name, or else one named ""
    fusion: Fusion | None
    measures: Measures
    calibrator: Calibrator
    threshold: Threshold
    labels: SampleLabels
    bounds: LlrBounds
    miss_rate: float  # of the benchmark's speakers, in its conditions; NaN if unknown
    # One for each model, and zero for the benchmark's: added to its score, and to its raw score
    # while the winner is chosen.
    corrections: Vector
    handicaps: Vector
    enrolments: Mapping[str, Enrolment] = field(default_factory=dict)  # of the newcomers
    reference: Reference | None = None
    text: "TextCheck | None" = None  # of a prompted bundle
    grouping: Grouping | None = None  # it tells voices apart
    voice_scale: VoiceScale | None = None  # with that, it searches
    edited: bool = False  # its watchlist is no longer the benchmark's
    plugins: Mapping[str, type] = field(default_factory=dict)  # by name; they are never saved

    @classmethod
    def uncorrected(cls, *, systems: Mapping[str, BundledSystem], **fields: Any) -> Self:
        """One without newcomers, whose cohort is not in its sample."""
        none, zeros = np.empty(0, int), np.zeros(len(fields["speakers"]))
        unnamed = {
            name: each._replace(
                member_names=np.full(len(each.scorer.members_for(none).speakers), "")
            )
            for name, each in systems.items()
        }
        return cls(**fields, systems=unnamed, corrections=zeros, handicaps=zeros)

    @property
    def has_watchlist(self) -> bool:
        return TASKS[self.task].has_watchlist

    @property
    def hears_audio(self) -> bool:
        return any(each.scorer.hears_audio for each in self.systems.values())

    def read(self, sample: BundleInput, details: Mapping[str, Any]) -> Test:
        if self.text:
            details = dict(details)
            calls = self.text.read(self.systems, sample, details.pop("text", None))
        else:
            calls = read_by_each(self.systems, sample)
        return self.as_test(calls, details)

    def as_test(self, calls: dict[str, Call], details: Mapping[str, Any]) -> Test:
        if condition := details.get("condition"):
            label = str(condition).strip().lower()
            calls = {name: call._replace(condition=label) for name, call in calls.items()}
        return Test(calls, self.measures.of([calls], details, self.axes, model=False))

    def matches(self, tests: Sequence[Test], pairs: Pairs | None = None) -> list[Match]:
        """One for each pair, or else for each test's winner."""
        models, scores = self.score(tests, pairs)
        texts = scores  # which only a prompted bundle reads
        if self.text:
            texts = self.text_scores(tests, pairs or Pairs(models, np.arange(len(tests))))
        names = [self.speakers[model] for model in models.tolist()]
        if all(test.alone for test in tests):  # the usual case, in which a mask costs a tenth
            return list(self.judged(names, scores, texts))
        alone = np.array([test.alone for test in tests])[pairs.test if pairs else ...]
        matches = list(self.judged(names, scores, texts, alone))
        for place in np.flatnonzero(~alone).tolist():
            best = None if pairs else tests[place].best
            matches[place] = MatchAmongVoices(*(matches[place] if best is None else best))
        return matches

    def judged(
        self, names: Iterable[str], scores: Vector, texts: Vector, alone: Mask | None = None
    ) -> Iterator[Match]:
        accepted, llrs = self.threshold.accepts(scores), self.llrs(scores)
        if alone is not None:
            accepted &= alone
        if self.text is None:
            return map(Match, names, scores.tolist(), llrs.tolist(), accepted.tolist())
        said = texts >= self.text.rule.threshold
        columns = scores, llrs, accepted & said, texts, said
        return map(PromptedMatch, names, *(each.tolist() for each in columns))

    def text_scores(self, tests: Sequence[Test], pairs: Pairs) -> Vector:
        """Zeros, if it checks no text."""
        if self.text is None:
            return np.zeros(len(pairs.test))
        return self.text.scores(self.systems, [test.calls for test in tests], pairs)

    def llrs(self, scores: Vector) -> Vector:
        return self.bounds.apply(self.calibrator.apply(scores))

    def score(self, tests: Sequence[Test], pairs: Pairs | None = None) -> tuple[Indices, Vector]:
        """The model and the normalised score of each pair, or else of each test's winner."""
        if pairs is None:
            self.require_watchlist()
            if not self.has_watchlist:  # then it has one model
                pairs = Pairs(np.zeros(len(tests), int), np.arange(len(tests)))
        raws = {
            name: system.scorer.score([test.calls[name] for test in tests], pairs)
            for name, system in self.systems.items()
        }
        if pairs is None:
            pairs, raws = self.decided(raws)
        return pairs.model, self.normalised(raws, np.array([test.measures for test in tests]))

    def require_watchlist(self) -> None:
        """Fail unless the threshold holds for a call's best match."""
        if not self.speakers:
            raise ScorenormError("nobody is enrolled. Enrol a speaker first.")
        if len(self.speakers) > 1 and not self.has_watchlist:
            raise ScorenormError(
                "this bundle's threshold is for verifying one claimed speaker, and a stranger's "
                f"best match of {len(self.speakers):,} would pass it far too often. Name the "
                "speaker, with --speaker, --trials or `verify`, or bundle an open-set experiment."
            )

    def model_of(self, name: str) -> int:
        if (model := self._models.get(canonical(str(name)))) is None:
            hint = likely_meant(str(name), self.speakers) if len(self.speakers) <= 20 else ""
            raise ScorenormError(f"{name!r} is not enrolled. {hint or 'Check the spelling.'}")
        return model

    def with_models(
        self, enrolments: Mapping[str, Enrolment], speakers: Sequence[str], measures: Matrix
    ) -> Self:
        """The bare models, by their names. `enrolment.with_speakers` does all the rest."""
        read, zeros = [each.calls for each in enrolments.values()], np.zeros(len(enrolments))
        systems = {
            name: each._replace(
                scorer=each.scorer.with_models([[call[name] for call in own] for own in read])
            )
            for name, each in self.systems.items()
        }
        of_models = np.vstack([self.measures.of_models, measures])
        return replace(
            self,
            speakers=(*self.speakers, *enrolments),
            systems=systems,
            measures=replace(self.measures, of_models=of_models),
            labels=self.labels.with_models(speakers, list(map(len, read))),
            enrolments={**self.enrolments, **enrolments},
            text=self.text
            and self.text.with_models(systems, dict(zip(enrolments, read, strict=True))),
            corrections=np.append(self.corrections, zeros),
            handicaps=np.append(self.handicaps, zeros),
        )

    def with_tests(
        self,
        tests: Sequence[Test],
        speakers: Sequence[str],
        condition: str,
        origin: Origin,
        folds: Indices | int = -1,
    ) -> Self:
        """With more tests in its sample. The threshold stays."""
        if not tests:
            return self
        systems = {
            name: each._replace(scorer=each.scorer.with_tests([t.calls[name] for t in tests]))
            for name, each in self.systems.items()
        }
        of_sample = np.vstack([self.measures.of_sample, *(test.measures for test in tests)])
        measures = replace(self.measures, of_sample=of_sample)
        labels = self.labels.with_tests(speakers, condition, origin, folds)
        return replace(self, systems=systems, measures=measures, labels=labels)

    def sample_tests(self, tests: Indices) -> list[Test]:
        calls = {name: each.scorer.sample_calls(tests) for name, each in self.systems.items()}
        return [
            Test({name: own[place] for name, own in calls.items()}, measures)
            for place, measures in enumerate(self.measures.of_sample[tests])
        ]

    def keeping(self, models: Mask, tests: Mask) -> Self:
        systems = {
            name: each._replace(scorer=each.scorer.keeping(models, tests))
            for name, each in self.systems.items()
        }
        speakers = tuple(compress(self.speakers, models))
        return replace(
            self,
            speakers=speakers,
            systems=systems,
            measures=self.measures.keeping(models, tests),
            labels=self.labels.keeping(models, tests),
            enrolments={
                name: self.enrolments[name] for name in speakers if name in self.enrolments
            },
            text=self.text and self.text.keeping(models),
            corrections=self.corrections[models],
            handicaps=self.handicaps[models],
        )

    def decided(self, raws: Mapping[str, RawScores]) -> tuple[Pairs, dict[str, RawScores]]:
        """Each test's winner, and every system's scores with those as their decisions."""
        pooled = self.pooled(raws)
        winners = (pooled + self.handicaps if self.enrolments else pooled).argmax(axis=1)
        pairs = Pairs(winners, np.arange(len(winners)))
        return pairs, with_decisions(raws, pairs)

    def pooled(self, raws: Mapping[str, RawScores]) -> Matrix:
        """The (tests, models) scores that choose the winners, before any handicap."""
        return OPEN_SET.pooled(_watchlists(raws), [each.spread for each in self.systems.values()])

    def normalised(self, raws: Mapping[str, RawScores], of_tests: Matrix) -> Vector:
        """`raws` holds each system's scores of the same decisions."""
        scores = self._uncorrected(raws, of_tests)
        if self.enrolments:
            return scores + self.corrections[next(iter(raws.values())).decisions.model]
        return scores

    def _uncorrected(self, raws: Mapping[str, RawScores], of_tests: Matrix) -> Vector:
        if self.fusion is None:
            return self.systems[""].normalisers[0].apply(raws[""])
        normalisers = {name: system.normalisers for name, system in self.systems.items()}
        sides = zip(self.measures.of_models.T, of_tests.T, strict=True)
        measured = dict(zip(self.measures.inputs, sides, strict=True))
        counts = len(self.speakers), len(of_tests)
        evidence = Evidence.of_call(raws, normalisers, measured, counts, self.plugins)
        return self.fusion.apply(evidence)

    @cached_property
    def known_calls(self) -> KnownCalls | None:
        """What a batch is compared with, to see a drift."""
        labels = self.labels
        real = np.flatnonzero((labels.folds < 0) | (labels.origins == Origin.SERVICE))
        tests, (name, _) = spread_over(real, MOST_KNOWN), next(iter(self.systems.items()))
        calls = [test.calls[name] for test in self.sample_tests(tests)]
        return KnownCalls.fit(calls, labels.speakers[tests], labels.conditions[tests])

    @cached_property
    def axes(self) -> dict[str, Matrix]:
        return axes_in(self.fusion)

    @cached_property
    def _models(self) -> dict[str, int]:
        return {canonical(name): model for model, name in enumerate(self.speakers)}


def with_decisions(raws: Mapping[str, RawScores], pairs: Pairs) -> dict[str, RawScores]:
    """Every system's scores, with these pairs of its watchlist as their decisions."""
    return {  # `replace` would add a twentieth to a call
        name: type(raw)(**vars(raw) | {"decisions": Decisions.within(table, pairs)})  # type: ignore[arg-type]
        for (name, raw), table in zip(raws.items(), _watchlists(raws), strict=True)
    }


def _watchlists(raws: Mapping[str, RawScores]) -> list[Matrix]:
    return [raw.watchlist for raw in raws.values() if raw.watchlist is not None]
