"""One row of a benchmark, ready to score new calls. A bundle never changes: edits make copies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import COHORT_MEAN, FusionInput
from scorenorm.calibration.quality import cohort_means
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.needs import Need
from scorenorm.recogniser.measures import Measures
from scorenorm.recogniser.sample import SampleLabels
from scorenorm.recogniser.systems import BundledSystem, Samples, read_by_each
from scorenorm.scores import RawScores
from scorenorm.systems.scorer import Call, Claims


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

    @property
    def hears_audio(self) -> bool:
        return any(each.scorer.hears_audio for each in self.systems.values())

    def read(self, sample: Samples, details: Mapping[str, Any]) -> Test:
        calls = read_by_each(self.systems, sample)
        if condition := details.get("condition"):
            label = str(condition).strip().lower()
            calls = {name: call._replace(condition=label) for name, call in calls.items()}
        return Test(calls, self.measures.of([calls], details, model=False))

    def score(self, tests: Sequence[Test], claims: Claims | None = None) -> tuple[Indices, Vector]:
        """The model and the normalised score of each claim, or else of each test's winner."""
        if not self.speakers:
            raise ScorenormError("nobody is enrolled. Enrol a speaker first.")
        raws = {}
        for name, system in self.systems.items():
            raws[name] = raw = system.scorer.score([test.calls[name] for test in tests], claims)
            claims = Claims(raw.decisions.model, raw.decisions.test)  # the first one's winners
        return raw.decisions.model, self._normalised(raws, np.array([t.measures for t in tests]))

    def model_of(self, name: str) -> int:
        if name not in self._models:
            hint = likely_meant(str(name), self.speakers) if len(self.speakers) <= 20 else ""
            raise ScorenormError(f"{name!r} is not enrolled. {hint or 'Check the spelling.'}")
        return self._models[name]

    def with_speakers(
        self, enrolments: Mapping[str, Sequence[Samples]], details: Mapping[str, Mapping[str, Any]]
    ) -> Self:
        for name, samples in enrolments.items():
            if (
                not isinstance(name, str)
                or name != name.strip()
                or not name.isprintable()
                or not name
            ):
                raise ScorenormError(
                    f"{name!r} cannot be a name. Give printable text, with no space at its ends."
                )
            if name in self._models:
                raise ScorenormError(
                    f"{name!r} is already enrolled. Remove them first, or use another name."
                )
            if not len(samples):
                raise ScorenormError(f"there is no sample of {name!r}. Give at least one.")
        read = [[read_by_each(self.systems, each) for each in own] for own in enrolments.values()]
        added = [
            self.measures.of(calls, details.get(name, {}), model=True)
            for name, calls in zip(enrolments, read, strict=True)
        ]
        systems = {
            name: each._replace(
                scorer=each.scorer.with_models([[c[name] for c in own] for own in read])
            )
            for name, each in self.systems.items()
        }
        measures = replace(self.measures, of_models=np.vstack([self.measures.of_models, added]))
        speakers = (*self.speakers, *enrolments)
        key, system = next(iter(self.systems.items()))
        reused = [[t for call in own for t in system.scorer.find(call[key])] for own in read]
        labels = self.labels.with_models(list(enrolments), reused)
        grown = replace(self, speakers=speakers, systems=systems, measures=measures, labels=labels)
        grown = replace(grown, edited=True)
        return grown.refitted(first_new=len(self.speakers))

    def without(self, name: str) -> Self:
        """Drops the speaker's model, and their tests if they were enrolled in the benchmark."""
        models = np.arange(len(self.speakers)) != self.model_of(name)
        if (left := len(self.speakers) - 1) < (fewest := self._fewest_speakers):
            size = f" at K = {self.cohort_size}" if self.cohort_size else ""
            raise ScorenormError(
                f"`{self.method}`{size} needs {fewest} enrolled speakers, and removing {name!r} "
                f"would leave {left}. Enrol others first, or bundle a row with a smaller K."
            )
        speakers = tuple(each for each in self.speakers if each != name)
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

    def _normalised(self, raws: Mapping[str, RawScores], of_tests: Matrix) -> Vector:
        """`raws` holds each system's scores of the same decisions."""
        if self.fusion is None:
            return self.systems[""].normalisers[0].apply(raws[""])
        values = {
            FusionInput(each.method, each.size, name).name: each.apply(raws[name])
            for name, system in self.systems.items()
            for each in system.normalisers
        }
        decisions = next(iter(raws.values())).decisions
        sides = dict(
            zip(
                self.measures.inputs,
                zip(self.measures.of_models.T, of_tests.T, strict=True),
                strict=True,
            )
        )
        for each in map(FusionInput.named, self.fusion.inputs.tolist()):
            if each.measure:
                key = each._replace(side="")
                if key not in sides and each.measure == COHORT_MEAN and each.size:
                    [models], [tests] = cohort_means(raws[each.system], [each.size])
                    sides[key] = models, tests
                models, tests = sides[key]
                values[each.name] = each.of_sides(models[decisions.model], tests[decisions.test])
        return self.fusion.apply(values)

    def refitted(self, *, first_new: int) -> Self:
        """With the threshold and the calibration of its present watchlist.

        In verification a trial's score does not depend on who else is enrolled, so they stay.
        """
        if self.task != "open_set":
            return self
        labels, count, done = self.labels, len(self.labels.speakers), 0
        winners, scores = np.empty(count, int), np.empty(count)
        for raw in self.systems[""].scorer.score_sample():  # systems fuse only in verification
            batch = slice(done, done := done + len(raw.decisions.test))
            winners[batch] = raw.decisions.model
            scores[batch] = self._normalised({"": raw}, self.measures.of_sample[batch])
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
            if Need.WATCHLIST in METHODS[self.task][each.method].needs
        ]
        return max(rivals, default=0) + 1 if self.task == "open_set" else 0

    @cached_property
    def _models(self) -> dict[str, int]:
        return {name: model for model, name in enumerate(self.speakers)}
