"""One row of a benchmark, ready to score new calls. A bundle never changes: edits make copies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import COHORT_MEAN, FusionInput
from scorenorm.calibration.quality import cohort_means
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError, likely_meant, warn
from scorenorm.formats.ids import positions
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.needs import Need
from scorenorm.recogniser.measures import Measures
from scorenorm.recogniser.systems import BundledSystem, Samples, read_by_each
from scorenorm.scores import RawScores
from scorenorm.store.fitted import Fitted
from scorenorm.systems.scorer import Call, Claims

FEWEST_FALSE_ALARMS = 10  # expected in the sample; with fewer, the true rate may be twice as high
FEWEST_STRANGERS = 10
FEWEST_TARGETS = 10


@dataclass(frozen=True, eq=False)
class SampleLabels(Fitted):
    """Describes the tests that the scorers keep."""

    speakers: NDArray[np.str_]
    strangers: Mask  # not enrolled in the benchmark
    target_scores: Vector  # of the last calibration, for when the enrolled have no tests left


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
        grown = replace(self, speakers=speakers, systems=systems, measures=measures, edited=True)
        return grown._refitted(first_new=len(self.speakers))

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
        tests = self.labels.strangers | (self.labels.speakers != name)
        shrunk = replace(self.keeping(models, tests), speakers=speakers, edited=True)
        return shrunk._refitted(first_new=left)

    def keeping(self, models: Mask, tests: Mask) -> Self:
        labels = self.labels
        kept = {name: getattr(labels, name)[tests] for name in ("speakers", "strangers")}
        systems = {
            name: each._replace(scorer=each.scorer.keeping(models, tests))
            for name, each in self.systems.items()
        }
        measures = self.measures.keeping(models, tests)
        return replace(self, systems=systems, measures=measures, labels=replace(labels, **kept))

    def shortage(self) -> str:
        """Says so if the strangers are too few for the wanted rate; otherwise blank."""
        strangers = self.labels.speakers[self._strangers]
        tests, people, rate = len(strangers), len(set(strangers.tolist())), self.false_alarm_rate
        if self.task != "open_set" or (
            tests * rate >= FEWEST_FALSE_ALARMS and people >= FEWEST_STRANGERS
        ):
            return ""
        doubt = "is rough" if (tests + 1) * rate >= 1 else f"gives about {100 / (tests + 1):.2g} %"
        return (
            f"The sample of {tests:,} tests by {people:,} strangers is too small for "
            f"{100 * rate:g} % false alarms, so the threshold {doubt}. Run the benchmark with "
            f"{FEWEST_FALSE_ALARMS / rate:,.0f} or more tests, by at least {FEWEST_STRANGERS} "
            "unknown speakers."
        )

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

    def _refitted(self, *, first_new: int) -> Self:
        """With the threshold and the calibration of its present watchlist.

        In verification a trial's score does not depend on who else is enrolled, so they stay.
        """
        if self.task != "open_set":
            return self
        labels, strangers = self.labels, self._strangers
        if not strangers.any():
            raise ScorenormError(
                "every stranger in the bundle's sample would be enrolled, which leaves none to set "
                "the threshold on. Run the benchmark with these speakers in the gallery."
            )
        winners, scores, done = np.empty(len(strangers), int), np.empty(len(strangers)), 0
        for raw in self.systems[""].scorer.score_sample():  # systems are fused only in verification
            batch = slice(done, done := done + len(raw.decisions.test))
            winners[batch] = raw.decisions.model
            scores[batch] = self._normalised({"": raw}, self.measures.of_sample[batch])
        # Far more than a false alarm needs, which is all that a mere lookalike reaches.
        usual = max(self.threshold.value, float(np.quantile(labels.target_scores, 0.25)))
        self._warn_of_doubles(strangers & (winners >= first_new) & (scores >= usual), winners)
        # A stranger who is now enrolled is neither: their tests may be what they enrolled on.
        identified = ~labels.strangers & (
            winners == positions(labels.speakers.tolist(), self.speakers)
        )
        targets = scores[identified] if identified.sum() >= FEWEST_TARGETS else labels.target_scores
        if shortage := self.shortage():
            warn(shortage)
        return replace(
            self,
            threshold=Threshold.fit(scores[strangers], self.false_alarm_rate),
            calibrator=Calibrator.fit(targets, scores[strangers]),
            labels=replace(labels, target_scores=targets),
        )

    def _warn_of_doubles(self, matched: Mask, winners: Indices) -> None:
        """A stranger who enrols under another name turns their tests into false alarms."""
        speakers = self.labels.speakers
        for stranger in np.unique(speakers[matched]).tolist():
            own = speakers == stranger
            hits = np.bincount(winners[own & matched])
            if hits.max() >= max(3, own.sum() / 2):
                warn(
                    f"{self.speakers[hits.argmax()]!r} matches most tests of {stranger!r}, a "
                    "stranger in the bundle's sample. If they are one person, enrol them as "
                    f"{stranger!r}, or the threshold will be too high."
                )

    @property
    def _strangers(self) -> Mask:
        enrolled = positions(self.labels.speakers.tolist(), self.speakers) >= 0
        return self.labels.strangers & ~enrolled

    @property
    def _fewest_speakers(self) -> int:
        """An open set needs a winner, and some methods need its rivals."""
        rivals = [
            each.size or 1
            for system in self.systems.values()
            for each in system.normalisers
            if Need.WATCHLIST in METHODS[self.task][each.method].needs
        ]
        return max(rivals, default=0) + 1 if self.task == "open_set" else 0

    @cached_property
    def _models(self) -> dict[str, int]:
        return {name: model for model, name in enumerate(self.speakers)}
