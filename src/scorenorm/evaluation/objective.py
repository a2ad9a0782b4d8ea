"""What is optimised, and the settings that define the metrics."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.evaluation.safety import precedence
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.summary import Evaluator
from scorenorm.metrics.weighted import EER, MIN_DCF, MISS_AT_FA

ByRow = Mapping[Candidate, Matrix]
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

    def pick(self, metrics: ByRow, standings: ByRow | None = None) -> Candidate:
        return list(metrics)[self.order(metrics, standings)[0]]

    def order(self, metrics: ByRow, standings: ByRow | None = None) -> Indices:
        """The rows' places, best first, from each row's (metrics, ...).

        With `standings`, safety comes first. A tie goes to the lower EER, then to the first row.
        """
        rounded = np.round(list(metrics.values()), 10)
        safety = precedence(np.array([standings[row] for row in metrics])) if standings else ()
        return np.lexsort((rounded[:, EER], rounded[:, self.metric], *safety), axis=0)
