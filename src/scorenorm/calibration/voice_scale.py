"""Keeps the threshold right for a voice that is shorter than a test, and for the best of many."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.store.fitted import Fitted

TAIL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class VoiceScale(Fitted):
    """Each array has two values: for the benchmark's tests, and for short excerpts of them.

    They describe the best scores of strangers. A change of the watchlist moves both alike.
    """

    seconds: Vector
    means: Vector
    deviations: Vector
    tail: float  # a score higher by this much is e times rarer

    @classmethod
    def fit(cls, seconds: Vector, whole: Vector, short: Vector, strangers: Vector) -> Self:
        """`whole` and `short` are of the same tests, and `strangers` of all that there are."""
        knee = np.quantile(strangers, 1 - TAIL_SHARE)
        means, deviations = ([f(whole), f(short)] for f in (np.mean, np.std))
        tail = float(np.mean(strangers[strangers >= knee] - knee))
        return cls(np.array(seconds), np.array(means), np.array(deviations) + 1e-12, tail)

    def for_length(self, scores: Vector, seconds: Vector) -> Vector:
        """Lowered by as much as strangers score higher at that length. None is raised.

        Their mean and log deviation are taken to be linear in one over the root of the length.
        """
        whole, short = self.seconds**-0.5
        weights = np.maximum(seconds**-0.5 - whole, 0) / (short - whole)
        means = self.means[0] + weights * (self.means[1] - self.means[0])
        ratios = (self.deviations[0] / self.deviations[1]) ** weights
        return np.where(
            weights, np.minimum(scores, self.means[0] + (scores - means) * ratios), scores
        )

    def for_best_of(self, score: float, voices: int) -> float:
        """Lowered, so that each of the voices passes that many times more rarely."""
        return score - self.tail * float(np.log(voices))
