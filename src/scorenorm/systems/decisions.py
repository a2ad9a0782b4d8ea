"""The pairs whose scores are normalised and thresholded."""

from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter

TARGET, NONTARGET, MISIDENTIFIED = 1, 0, -1
LABEL_NAMES = {TARGET: "target", NONTARGET: "nontarget", MISIDENTIFIED: "misidentified"}


@dataclass(frozen=True)
class Decisions:
    """Parallel arrays: the trials in their order, or in an open set each test's winner."""

    model: Indices
    test: Indices
    label: Indices
    score: Vector  # raw

    @classmethod
    def of_trials(cls, trials: Trials, scores: Vector) -> "Decisions":
        return cls(trials.model, trials.test, trials.target.astype(np.int8), scores)

    @classmethod
    def of_winners(cls, trials: Trials, watchlist: Matrix) -> "Decisions":
        """Stage one of open-set identification. `watchlist` is (tests, models)."""
        return cls.of_best(watchlist, trials.model, trials.test)

    @classmethod
    def of_best(cls, watchlist: Matrix, true_model: Indices, true_test: Indices) -> "Decisions":
        """The same from the target pairs alone."""
        tests = np.arange(len(watchlist), dtype=np.int32)
        winners = watchlist.argmax(axis=1).astype(np.int32)
        label = np.full(len(tests), NONTARGET, dtype=np.int8)
        label[true_test] = MISIDENTIFIED
        label[true_test[winners[true_test] == true_model]] = TARGET
        return cls(winners, tests, label, watchlist[tests, winners])

    def save(self, out: ArtifactWriter) -> None:
        out.array("model", self.model)
        out.array("test", self.test)
        out.array("label", self.label)
        out.array("score", self.score.astype(np.float64))

    @classmethod
    def load(cls, raw: Artifact) -> "Decisions":
        return cls(*(raw.array(name) for name in ("model", "test", "label", "score")))
