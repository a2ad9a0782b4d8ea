"""How far from the fitted values of a quality measure its weight can be trusted."""

import math
from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.calibration.inputs import DURATION, VECTOR_LENGTH
from scorenorm.errors import ScorenormError

# A value is far outside when it is beyond an end of the range by these factors.
LONGER, SHORTER = 20, 10  # a call in milliseconds is beyond the first, even if it is a short one
LENGTH_FACTOR = 2
# Other measures may be negative, as decibels are, so the range's width is their yardstick.
WIDTHS = 3
UNIT_FACTOR = 10  # with one width only, as where a fraction stands for a percentage


class FittedRange(NamedTuple):
    """The ends are as a fusion takes them, so a duration's are logarithms."""

    measure: str
    low: float
    high: float

    @classmethod
    def guessed(cls, measure: str, median: float, others: Vector) -> Self:
        """A wide range about the median. `others` are values of the same measure, or NaN."""
        least = {DURATION: math.log(10), VECTOR_LENGTH: median / 3}.get(measure, 0)
        half_width = np.fmax.reduce(np.abs(others - median), initial=least) or math.inf
        return cls(measure, median - half_width, median + half_width)

    @classmethod
    def of(cls, measure: str, values: Vector) -> Self:
        """Ignores NaN, which stands for an unknown value."""
        return cls(measure, np.fmin.reduce(values), np.fmax.reduce(values))

    @property
    def limits(self) -> tuple[float, float]:
        """A weight is extrapolated by half the range's width, and a duration by at most twofold."""
        margin = (self.high - self.low) / 2
        margin = min(margin, math.log(2)) if self.measure == DURATION else margin
        return self.low - margin, self.high + margin

    def limited(self, value: float) -> float:
        return min(max(value, self.limits[0]), self.limits[1])

    def require_near(self, value: float) -> None:
        if not self._is_far(value):
            return
        shown, unit = [value, self.low, self.high], ""
        advice = "Give it in the benchmark's unit"
        if self.measure == DURATION:
            shown, unit, advice = list(map(math.exp, shown)), " s", "Give it in seconds"
        elif self.measure == VECTOR_LENGTH:
            advice = "Give the vectors unscaled, as the benchmark's were"
        given, low, high = (f"{float(f'{each:.3g}'):,.10g}" for each in shown)
        raise ScorenormError(
            f"the {self.measure.replace('_', ' ')} is {given}{unit}, far outside the {low} to "
            f"{high}{unit} that the weights are fitted for. {advice}, or benchmark calls like this."
        )

    def _is_far(self, value: float) -> bool:
        low, high = self.low, self.high
        if self.measure == DURATION:
            return not low - math.log(SHORTER) <= value <= high + math.log(LONGER)
        if self.measure == VECTOR_LENGTH:
            return not low / LENGTH_FACTOR <= value <= high * LENGTH_FACTOR
        beyond = max(low - value, value - high)
        other_unit = low > 0 < value and not low / UNIT_FACTOR <= value <= high * UNIT_FACTOR
        return beyond > (high - low) * (1 if other_unit else WIDTHS)
