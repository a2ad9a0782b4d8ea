"""One row of a benchmark, ready to score new calls. A bundle never changes: edits make copies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.formats.names import canonical
from scorenorm.norms.evidence import Evidence
from scorenorm.norms.needs import Need
from scorenorm.norms.ranking import spans
from scorenorm.norms.stack import axes_in
from scorenorm.recogniser.measures import Measures
from scorenorm.recogniser.names import new_names
from scorenorm.recogniser.sample import SampleLabels
from scorenorm.recogniser.systems import BundledSystem, Samples, read_by_each
from scorenorm.scores import Decisions, Pairs, RawScores
from scorenorm.systems.scorer import Call
from scorenorm.tasks.registry import OPEN_SET, TASKS

SCORES_AT_ONCE = 2**22


class Match(NamedTuple):
    speaker: str  # the winner, even if not accepted; or the claimed speaker
    score: float  # normalised, as `scorenorm export` prints it
    llr: float  # the natural log-likelihood ratio
    accepted: bool  # the score is at least the threshold


class Test(NamedTuple):
    """A call as each system has read it, with its quality measures."""

    calls: dict[str, Call]
    measures: Vector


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
    edited: bool = False  # its watchlist is no longer the benchmark's
    plugins: Mapping[str, type] = field(default_factory=dict)  # by name; they are never saved

    @property
    def hears_audio(self) -> bool:
        return any(each.scorer.hears_audio for each in self.systems.values())

    def read(self, sample: Samples, details: Mapping[str, Any]) -> Test:
        calls = read_by_each(self.systems, sample)
        if condition := details.get("condition"):
            label = str(condition).strip().lower()
            calls = {name: call._replace(condition=label) for name, call in calls.items()}
        return Test(calls, self.measures.of([calls], details, self._axes, model=False))

    def matches(self, tests: Sequence[Test], pairs: Pairs | None = None) -> list[Match]:
        """One for each pair, or else for each test's winner."""
        models, scores = self.score(tests, pairs)
        llrs, accepted = self.calibrator.apply(scores), self.threshold.accepts(scores)
        names = [self.speakers[model] for model in models.tolist()]
        return list(map(Match, names, scores.tolist(), llrs.tolist(), accepted.tolist()))

    def score(self, tests: Sequence[Test], pairs: Pairs | None = None) -> tuple[Indices, Vector]:
        """The model and the normalised score of each pair, or else of each test's winner."""
        if pairs is None:
            self.require_watchlist()
        raws = {
            name: system.scorer.score([test.calls[name] for test in tests], pairs)
            for name, system in self.systems.items()
        }
        if pairs is None:
            pairs, raws = self._decided(raws)
        return pairs.model, self._normalised(raws, np.array([test.measures for test in tests]))

    def require_watchlist(self) -> None:
        """Fail unless the threshold holds for a call's best match."""
        if not self.speakers:
            raise ScorenormError("nobody is enrolled. Enrol a speaker first.")
        if len(self.speakers) > 1 and not TASKS[self.task].has_watchlist:
            raise ScorenormError(
                "this bundle's threshold is for verifying one claimed speaker, and a stranger's "
                f"best match of {len(self.speakers):,} would pass it far too often. Name the "
                "speaker, with --trials or `verify`, or bundle an open-set experiment."
            )

    def model_of(self, name: str) -> int:
        if (model := self._models.get(canonical(str(name)))) is None:
            hint = likely_meant(str(name), self.speakers) if len(self.speakers) <= 20 else ""
            raise ScorenormError(f"{name!r} is not enrolled. {hint or 'Check the spelling.'}")
        return model

    def with_speakers(
        self,
        enrolments: Mapping[str, Sequence[Samples]],
        details: Mapping[str, Mapping[str, Any]],
        *,
        exact_names: bool = False,
    ) -> Self:
        names = new_names(list(enrolments), self.speakers, exact=exact_names)
        for name, samples in enrolments.items():
            if not len(samples):
                raise ScorenormError(f"there is no sample of {name!r}. Give at least one.")
        read = [[read_by_each(self.systems, each) for each in own] for own in enrolments.values()]
        added = [
            self.measures.of(calls, details.get(name, {}), self._axes, model=True)
            for name, calls in zip(enrolments, read, strict=True)
        ]
        systems = {
            name: each._replace(
                scorer=each.scorer.with_models([[c[name] for c in own] for own in read])
            )
            for name, each in self.systems.items()
        }
        measures = replace(self.measures, of_models=np.vstack([self.measures.of_models, added]))
        speakers = (*self.speakers, *names)
        key, system = next(iter(self.systems.items()))
        reused = [[t for call in own for t in system.scorer.find(call[key])] for own in read]
        labels = self.labels.with_models(names, reused)
        grown = replace(self, speakers=speakers, systems=systems, measures=measures, labels=labels)
        grown = replace(grown, edited=True)
        return grown.refitted(first_new=len(self.speakers))

    def without(self, name: str) -> Self:
        """Drops the model of that name, every model of that speaker, and their tests."""
        models = np.array(list(map(canonical, self.labels.model_speakers))) != canonical(name)
        if models.all() or canonical(name) in self._models:
            models[self.model_of(name)] = False
        if (left := int(models.sum())) < (fewest := self._fewest_speakers):
            size = f" at K = {self.cohort_size}" if self.cohort_size else ""
            raise ScorenormError(
                f"`{self.method}`{size} needs {fewest} enrolled speakers, and removing {name!r} "
                f"would leave {left}. Enrol others first, or bundle a row with a smaller K."
            )
        speakers = tuple(compress(self.speakers, models))
        tests = self.labels.tests_kept(models)
        shrunk = replace(self.keeping(models, tests), speakers=speakers, edited=True)
        return shrunk.refitted(first_new=left)

    def keeping(self, models: Mask, tests: Mask) -> Self:
        systems = {
            name: each._replace(scorer=each.scorer.keeping(models, tests))
            for name, each in self.systems.items()
        }
        measures = self.measures.keeping(models, tests)
        labels = self.labels.keeping(models, tests)
        return replace(self, systems=systems, measures=measures, labels=labels)

    def _decided(self, raws: Mapping[str, RawScores]) -> tuple[Pairs, dict[str, RawScores]]:
        """Each test's winner, and every system's scores with those as their decisions."""
        tables = [raw.watchlist for raw in raws.values() if raw.watchlist is not None]
        spreads = [each.spread for each in self.systems.values()]
        winners = OPEN_SET.pooled(tables, spreads).argmax(axis=1)
        pairs = Pairs(winners, np.arange(len(winners)))
        return pairs, {
            name: replace(raw, decisions=Decisions.within(table, pairs))
            for (name, raw), table in zip(raws.items(), tables, strict=True)
        }

    def _normalised(self, raws: Mapping[str, RawScores], of_tests: Matrix) -> Vector:
        """`raws` holds each system's scores of the same decisions."""
        if self.fusion is None:
            return self.systems[""].normalisers[0].apply(raws[""])
        normalisers = {name: system.normalisers for name, system in self.systems.items()}
        sides = zip(self.measures.of_models.T, of_tests.T, strict=True)
        measured = dict(zip(self.measures.inputs, sides, strict=True))
        counts = len(self.speakers), len(of_tests)
        evidence = Evidence.of_call(raws, normalisers, measured, counts, self.plugins)
        return self.fusion.apply(evidence)

    def refitted(self, *, first_new: int) -> Self:
        """With the threshold and the calibration of its present watchlist.

        In verification a trial's score does not depend on who else is enrolled, so they stay.
        """
        if not TASKS[self.task].has_watchlist:
            return self
        labels, count = self.labels, len(self.labels.speakers)
        winners, scores = np.empty(count, int), np.empty(count)
        for batch in spans(count, SCORES_AT_ONCE // len(self.speakers)):
            raws = {name: each.scorer.score_sample(batch) for name, each in self.systems.items()}
            pairs, raws = self._decided(raws)
            winners[batch] = pairs.model
            scores[batch] = self._normalised(raws, self.measures.of_sample[batch])
        high = scores >= max(self.threshold.value, labels.low_target)
        labels.warn_of_doubles(high & (winners >= first_new), winners, self.speakers)
        threshold = labels.threshold(scores, self.false_alarm_rate)
        moved = threshold.value - self.threshold.value
        calibrator = labels.calibrator(scores, winners, self.calibrator, moved)
        return replace(self, threshold=threshold, calibrator=calibrator)

    @property
    def _fewest_speakers(self) -> int:
        """An open set needs a winner, and some methods need its rivals."""
        rivals = [
            each.size or 2  # of two scores, T-norm makes the higher 1 whatever they are
            for system in self.systems.values()
            for each in system.normalisers
            if Need.WATCHLIST in each.needs
        ]
        return max(rivals, default=0) + 1 if TASKS[self.task].has_watchlist else 0

    @cached_property
    def _axes(self) -> dict[str, Matrix]:
        return axes_in(self.fusion)

    @cached_property
    def _models(self) -> dict[str, int]:
        return {canonical(name): model for model, name in enumerate(self.speakers)}
