"""The score from which trials are accepted, set for a wanted false-alarm rate."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Mask, Vector
from scorenorm.store.fitted import Fitted


@dataclass(frozen=True, eq=False)
class Threshold(Fitted):
    value: float

    @classmethod
    def fit(cls, nontarget_scores: Vector, false_alarm_rate: float) -> Self:
        """New non-targets are expected to pass at that rate. Scores tied at the quantile fail."""
        quantile = np.quantile(nontarget_scores, 1 - false_alarm_rate, method="weibull")
        return cls(float(np.nextafter(np.float64(quantile), np.inf)))

    def accepts(self, scores: Vector | float) -> Mask:
        return np.asarray(scores, np.float64) >= self.value
