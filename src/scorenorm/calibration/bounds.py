"""The range of likelihood ratios that the validation data supports.

Vergeer, van Es, de Jongh, Alberink and Stoel (2016), "Numerical likelihood ratios outputted by LR
systems are often based on extrapolation: when to stop extrapolating?", Science and Justice 56.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.store.fitted import Fitted

STEP = 0.01


@dataclass(frozen=True, eq=False)
class LlrBounds(Fitted):
    """In natural logarithms."""

    lower: float
    upper: float

    @classmethod
    def fit(cls, target_llrs: Vector, nontarget_llrs: Vector) -> Self:
        """The empirical lower and upper bound (ELUB)."""
        return cls(-_upper(-nontarget_llrs, -target_llrs), _upper(target_llrs, nontarget_llrs))

    @classmethod
    def of_counts(cls, targets: float, nontargets: float) -> Self:
        """What ELUB never exceeds, for data of which only the size is known."""
        return cls(-float(np.log(max(targets, 1))), float(np.log(max(nontargets, 1))))

    def apply(self, llrs: Vector) -> Vector:
        return np.minimum(np.maximum(llrs, self.lower), self.upper)


def _upper(targets: Vector, nontargets: Vector) -> float:
    """The highest Bayes threshold at which deciding by these ratios beats rejecting everyone.

    Each class gets one more trial, which is as misleading as can be.
    """
    thresholds = np.arange(0, np.log(max(len(nontargets), 1)), STEP)
    misses = np.searchsorted(np.sort(targets), thresholds) + 1
    false_alarms = len(nontargets) - np.searchsorted(np.sort(nontargets), thresholds) + 1
    cost = misses / (len(targets) + 1) + np.exp(thresholds) * false_alarms / (len(nontargets) + 1)
    return float(thresholds[cost <= 1].max(initial=0))
