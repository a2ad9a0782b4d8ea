"""What is optimised, and the settings that define the metrics."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.summary import Evaluator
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

    def evaluator(
        self,
        labels: Indices,
        open_set: bool,
        speakers: TrialSpeakers | None = None,
        replicates: int = 0,
        seed: int = 0,
    ) -> Evaluator:
        prior, rate = self.target_prior, self.false_alarm_rate
        return Evaluator(labels, speakers, open_set, prior, rate, replicates, seed)

    def pick(self, metrics: Mapping[Candidate, Vector]) -> Candidate:
        return list(metrics)[self.best(np.array(list(metrics.values())))]

    def best(self, metrics: Matrix) -> Indices:
        """The best of (rows, metrics, ...). A tie goes to the lower EER, then to the first row."""
        rounded = np.round(metrics, 10)
        return np.lexsort((rounded[:, EER], rounded[:, self.metric]), axis=0)[0]
