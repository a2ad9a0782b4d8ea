"""Who speaks in a bundle's sample of tests, and what their scores say about the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask, Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError, warn
from scorenorm.store.fitted import Fitted

FEWEST_FALSE_ALARMS = 10  # expected in the sample; with fewer, the true rate may be twice as high
FEWEST_STRANGERS = 10
FEWEST_TARGETS = 10


@dataclass(frozen=True, eq=False)
class SampleLabels(Fitted):
    speakers: NDArray[np.str_]  # of each test
    unknown: Mask  # its speaker was not enrolled in the benchmark
    model_speakers: NDArray[np.str_]  # of each enrolled model, named as in `speakers`
    low_target: float  # the lower quartile of the benchmark's target scores
    margin: float = 0.0  # added to a threshold, for a fusion that was fitted on these very tests

    @property
    def strangers(self) -> Mask:
        return self.unknown & ~np.isin(self.speakers, self.model_speakers)

    def with_models(self, names: Sequence[str], reused: Sequence[Sequence[int]]) -> Self:
        """`reused` lists the tests that each one enrolled on, which show who they are."""
        speakers = [
            self.speakers[tests[0]] if tests else name
            for name, tests in zip(names, reused, strict=True)
        ]
        return replace(self, model_speakers=np.append(self.model_speakers, speakers))

    def tests_kept(self, models: Mask) -> Mask:
        """A speaker loses their tests with their last model."""
        gone = np.setdiff1d(self.model_speakers[~models], self.model_speakers[models])
        return ~np.isin(self.speakers, gone)

    def keeping(self, models: Mask, tests: Mask) -> Self:
        kept = replace(self, speakers=self.speakers[tests], unknown=self.unknown[tests])
        return replace(kept, model_speakers=self.model_speakers[models])

    def shortage(self, rate: float) -> str:
        """Says so if the strangers are too few for the wanted rate; otherwise blank."""
        tests, people = self.strangers.sum(), len(np.unique(self.speakers[self.strangers]))
        if tests * rate >= FEWEST_FALSE_ALARMS and people >= FEWEST_STRANGERS:
            return ""
        doubt = "is rough" if (tests + 1) * rate >= 1 else f"gives about {100 / (tests + 1):.2g} %"
        return (
            f"The sample of {tests:,} tests by {people:,} strangers is too small for "
            f"{100 * rate:g} % false alarms, so the threshold {doubt}. Run the benchmark with "
            f"{FEWEST_FALSE_ALARMS / rate:,.0f} or more tests, by at least {FEWEST_STRANGERS} "
            "unknown speakers."
        )

    def threshold(self, scores: Vector, rate: float) -> Threshold:
        if not self.strangers.any():
            raise ScorenormError(
                "every stranger in the bundle's sample would be enrolled, which leaves none to set "
                "the threshold on. Run the benchmark with these speakers in the gallery."
            )
        if shortage := self.shortage(rate):
            warn(shortage)
        return Threshold(Threshold.fit(scores[self.strangers], rate).value + self.margin)

    def calibrator(
        self, scores: Vector, winners: Indices, last: Calibrator, moved: float
    ) -> Calibrator:
        """Fitted anew if it can be, and otherwise `last`, moved as far as the threshold has."""
        # A stranger who is now enrolled gives no targets: their tests may be what they enrolled on.
        identified = ~self.unknown & (self.model_speakers[winners] == self.speakers)
        if identified.sum() >= FEWEST_TARGETS:
            fitted = Calibrator.fit(scores[identified], scores[self.strangers])
            if fitted.slope > 0:
                return fitted
        warn(
            "Too few of the benchmark's enrolled speakers are still identified to calibrate on, so "
            "`llr` only moves with the threshold, and is rough. The threshold itself is sound."
        )
        return Calibrator(last.slope, last.offset - last.slope * moved)

    def warn_of_doubles(self, matched: Mask, winners: Indices, names: Sequence[str]) -> None:
        """A stranger who enrols under another name turns their tests into false alarms."""
        matched = matched & self.strangers
        for stranger in np.unique(self.speakers[matched]).tolist():
            own = self.speakers == stranger
            hits = np.bincount(winners[own & matched])
            if hits.max() > own.sum() / 2:
                warn(
                    f"{names[int(hits.argmax())]!r} matches most tests of {stranger!r}, a stranger "
                    f"in the bundle's sample. If they are one person, enrol them as {stranger!r}, "
                    "or the threshold will be too high."
                )
