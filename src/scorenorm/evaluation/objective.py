"""What is optimised, and the settings that define the metrics."""

from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.metrics.weighted import EER, MIN_DCF, MISS_AT_FA

_OBJECTIVES = {
    "eer": (EER, "eer_pct"),
    "min_dcf": (MIN_DCF, "min_dcf"),
    "miss_at_fa": (MISS_AT_FA, "miss_at_fa_pct"),
}


@dataclass(frozen=True)
class Objective:
    name: str
    target_prior: float
    false_alarm_rate: float

    @property
    def metric(self) -> int:
        return _OBJECTIVES[self.name][0]

    @property
    def column(self) -> str:
        return _OBJECTIVES[self.name][1]

    def best(self, metrics: Matrix) -> Indices:
        """The best of (rows, metrics, ...). A tie goes to the lower EER, then to the first row."""
        rounded = np.round(metrics, 10)
        return np.lexsort((rounded[:, EER], rounded[:, self.metric]), axis=0)[0]
