"""One row of a benchmark, ready to score new calls. A bundle never changes: edits make copies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask, Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import TEST_DURATION, FusionInput, log_duration
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError, likely_meant, warn
from scorenorm.formats.ids import positions
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.needs import Need
from scorenorm.norms.normaliser import Normaliser
from scorenorm.scores import RawScores
from scorenorm.store.fitted import Fitted
from scorenorm.systems.scorer import Call, Claims, Sample, Scorer

FEWEST_FALSE_ALARMS = 10  # expected in the sample; with fewer, the true rate may be twice as high
FEWEST_STRANGERS = 10
FEWEST_TARGETS = 10


@dataclass(frozen=True, eq=False)
class SampleLabels(Fitted):
    """Describes the tests that the scorer keeps."""

    speakers: NDArray[np.str_]
    strangers: Mask  # not enrolled in the benchmark
    seconds: Vector
    target_scores: Vector  # of the last calibration, for when the enrolled have no tests left
    typical_seconds: float


@dataclass(frozen=True, eq=False)
class Bundle:
    task: str
    method: str
    cohort_size: int | None
    false_alarm_rate: float
    speakers: tuple[str, ...]  # one for each of the scorer's models
    provenance: dict[str, Any]
    scorer: Scorer
    normalisers: tuple[Normaliser, ...]  # one, or the inputs of the fusion
    fusion: Fusion | None
    calibrator: Calibrator
    threshold: Threshold
    labels: SampleLabels
    edited: bool = False  # its watchlist is no longer the benchmark's

    def score(self, calls: Sequence[Call], claims: Claims | None = None) -> tuple[Indices, Vector]:
        """The model and the normalised score of each claim, or else of each call's winner."""
        if not self.speakers:
            raise ScorenormError("nobody is enrolled. Enrol a speaker first.")
        raw = self.scorer.score(calls, claims)
        return raw.decisions.model, self._normalised(raw, [call.seconds for call in calls])

    def model_of(self, name: str) -> int:
        if name not in self._models:
            hint = likely_meant(str(name), self.speakers) if len(self.speakers) <= 20 else ""
            raise ScorenormError(f"{name!r} is not enrolled. {hint or 'Check the spelling.'}")
        return self._models[name]

    def with_speakers(self, enrolments: Mapping[str, Sequence[Sample]]) -> Self:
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
        scorer = self.scorer.with_models(list(enrolments.values()))
        grown = replace(self, speakers=(*self.speakers, *enrolments), scorer=scorer, edited=True)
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
        kept = {name: getattr(labels, name)[tests] for name in ("speakers", "strangers", "seconds")}
        scorer = self.scorer.keeping(models, tests)
        return replace(self, scorer=scorer, labels=replace(labels, **kept))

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

    def _normalised(self, raw: RawScores, seconds: Sequence[float] | Vector) -> Vector:
        if self.fusion is None:
            return self.normalisers[0].apply(raw)
        values = {FusionInput(n.method, n.size).name: n.apply(raw) for n in self.normalisers}
        if TEST_DURATION.name in self.fusion.inputs:
            known, typical = np.asarray(seconds) > 0, self.labels.typical_seconds
            if not known.all():
                warn(
                    f"`{self.method}` weighs each test's duration. Where none is given it takes "
                    f"the benchmark's median, {typical:.1f} s, and the threshold may be off."
                )
            durations = log_duration(np.where(known, seconds, typical))
            values[TEST_DURATION.name] = durations[raw.decisions.test]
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
        for raw in self.scorer.score_sample():
            batch = slice(done, done := done + len(raw.decisions.test))
            winners[batch] = raw.decisions.model
            scores[batch] = self._normalised(raw, labels.seconds[batch])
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
            for each in self.normalisers
            if Need.WATCHLIST in METHODS[self.task][each.method].needs
        ]
        return max(rivals, default=0) + 1 if self.task == "open_set" else 0

    @cached_property
    def _models(self) -> dict[str, int]:
        return {name: model for model, name in enumerate(self.speakers)}


def needs_of(normalisers: Sequence[Normaliser]) -> frozenset[Need]:
    return frozenset().union(*(METHODS[each.task][each.method].needs for each in normalisers))
