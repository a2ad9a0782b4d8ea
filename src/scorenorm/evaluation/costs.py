"""Detection costs at several target priors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scorenorm.arrays import Vector
from scorenorm.metrics.detection import actual_dcf
from scorenorm.metrics.roc import Roc

# Each row takes a calibration per fit. Beyond either limit, only each method's best size gets one.
MOST_CALIBRATED_ROWS = 100
MOST_CALIBRATED_SCORES = 20_000_000


@dataclass(frozen=True)
class Costs:
    priors: Sequence[float]
    effective_priors: Sequence[float]  # which give the same normalised costs with unit costs
    miss_cost: float = 1.0
    false_alarm_cost: float = 1.0

    def minimum(self, roc: Roc) -> list[float]:
        return [roc.min_dcf(prior) for prior in self.effective_priors]

    def actual(self, target_llrs: Vector, nontarget_llrs: Vector) -> list[float]:
        classes = target_llrs, nontarget_llrs
        return [actual_dcf(*classes, target_prior=prior) for prior in self.effective_priors]

    def records(
        self, minimum: list[float] | None, actual: list[float] | None
    ) -> Iterator[dict[str, Any]]:
        """The measured columns of a row's `tables.Cost` at each prior."""
        for index, prior in enumerate(self.priors):
            yield {
                "target_prior": prior,
                "miss_cost": self.miss_cost,
                "false_alarm_cost": self.false_alarm_cost,
                "min_dcf": minimum and minimum[index],
                "actual_dcf": actual and actual[index],
            }
