"""Speaker models from speaker-independent ones and a few transcribed utterances."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorenorm.models.hmm.mllr import RegressionTree, Transforms
from scorenorm.models.hmm.phones import SPEECH_STATES, PhoneModels
from scorenorm.models.hmm.statistics import Statistics, TranscribedFrames, reestimated

Stored = dict[str, NDArray[Any]]

VARIANCE_FRAMES = 30
VARIANCE_FLOOR = 0.25  # of the speaker-independent variance


class Adapter:
    """Enrols speakers, and rebuilds their models from the stored transforms or shifts.

    Silence is never adapted. States unseen at enrolment change only through an MLLR transform.
    """

    def __init__(
        self,
        prior: PhoneModels,
        adaptation: str,
        *,
        iterations: int = 1,
        regression_classes: int = 1,
        class_frames: float = 0,
        shrinkage: float = 0,
        relevance: float = 0,
    ) -> None:
        self.prior = prior
        self.changes_variances = adaptation == "baum_welch"
        self._steps = adaptation.split("_") if "mllr" in adaptation else [adaptation]
        self._iterations, self._relevance = iterations, relevance
        self._class_frames, self._shrinkage = class_frames, shrinkage
        self._tree = RegressionTree(prior, regression_classes)

    def enrol(self, speech: Sequence[TranscribedFrames]) -> Stored:
        """Transforms for MLLR, shifts of the means for MAP, whole models for Baum-Welch."""
        stored: Stored = {}
        for step in self._steps:
            start = self.models(stored)
            for _ in range(self._iterations):
                stored |= self._maximise(step, Statistics.of(self.models(stored), speech), start)
        return stored

    def models(self, stored: Stored) -> PhoneModels:
        if "means" in stored:
            return PhoneModels(**stored)
        means = self.prior.means
        if "matrices" in stored:
            means = self._tree.apply(Transforms(stored["matrices"], stored["of_class"]))
        return replace(self.prior, means=means + stored.get("shifts", 0))

    def _maximise(self, step: str, statistics: Statistics, start: PhoneModels) -> Stored:
        for values in (statistics.counts, statistics.first):
            values[SPEECH_STATES:] = 0
        if step == "baum_welch":
            floor = VARIANCE_FLOOR * start.variances
            return vars(reestimated(statistics, floor=floor, variance_frames=VARIANCE_FRAMES))
        counts, offsets = statistics.counts, statistics.offsets_from(start.means)
        if step == "map":
            return {"shifts": (offsets / (counts[..., None] + self._relevance)).astype(np.float32)}
        return self._tree.estimate(
            counts, offsets, class_frames=self._class_frames, shrinkage=self._shrinkage
        )._asdict()
