"""Paired differences between figures that share their bootstrap draws."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.metrics.bootstrap import interval

CLOSE = 0.1  # of the larger figure
_NOTHING = 1e-9


@dataclass(frozen=True, eq=False)
class Estimate:
    name: str
    value: float
    draws: Vector  # empty if there is no interval
    obstacle: str  # why there is none
    step: float  # about what one more error would add
    widening: float  # of intervals, for few speakers


@dataclass(frozen=True)
class Contrast:
    """`first` less `second`."""

    first: Estimate
    second: Estimate
    bounds: tuple[float, float] | None
    note: str = ""

    @property
    def difference(self) -> float:
        return self.first.value - self.second.value

    @property
    def lower(self) -> bool:
        return self.bounds is not None and self.bounds[1] < -_NOTHING

    @property
    def higher(self) -> bool:
        return self.bounds is not None and self.bounds[0] > _NOTHING

    @property
    def real(self) -> bool | None:
        return None if self.bounds is None else self.lower or self.higher

    @property
    def close(self) -> bool | None:
        if self.bounds is None:
            return None
        (low, high), margin = self.bounds, CLOSE * max(self.first.value, self.second.value)
        if -margin <= low and high <= margin:
            return True
        return False if low > margin or high < -margin else None

    @property
    def relative_gain_pct(self) -> float | None:
        return 100 * (1 - self.first.value / self.second.value) if self.second.value else None


def paired(first: Estimate, second: Estimate) -> Contrast:
    """For two figures that were named before the results were seen."""
    if not first.draws.size or not second.draws.size:
        return Contrast(first, second, None, first.obstacle or second.obstacle)
    differences = first.draws - second.draws
    if np.isnan(differences).mean() > 0.025:
        return Contrast(first, second, None, "No interval: too many draws have no figure.")
    if all(np.ptp(interval(each.draws, each.widening)) < _NOTHING for each in (first, second)):
        return Contrast(first, second, None, "No interval: neither figure varies over the draws.")
    return Contrast(first, second, interval(differences, max(first.widening, second.widening)))


class Simultaneous:
    """Intervals that hold at once for each of `firsts` against each of `seconds`.

    So they also hold for a pair that was picked after the results were seen. Each is a multiple
    of the pair's own deviation: the multiple that 95 % of the draws stay within on every pair.
    """

    def __init__(self, firsts: Iterable[Estimate], seconds: Iterable[Estimate]) -> None:
        firsts, seconds = ([e for e in side if e.draws.size] for side in (firsts, seconds))
        if not firsts or not seconds:
            return  # no pair has an interval
        # Neighbouring sizes differ in a few draws by one error, which would be many deviations.
        self._floor = max(each.step for each in firsts + seconds)
        errors = np.array([each.draws for each in firsts + seconds], np.float32)
        self._usable = ~np.isnan(errors).any(axis=0)
        errors = errors.compress(self._usable, axis=1)
        errors -= errors.mean(axis=1, keepdims=True)
        worst = np.zeros(errors.shape[1], np.float32)
        for second in errors[len(firsts) :]:
            gaps = errors[: len(firsts)] - second
            deviations = np.sqrt(np.einsum("pd,pd->p", gaps, gaps) / gaps.shape[1])
            gaps /= np.maximum(deviations, self._floor)[:, None]
            np.maximum(worst, np.abs(gaps, out=gaps).max(axis=0), out=worst)
        self._multiple = float(np.quantile(worst, 0.95)) * max(e.widening for e in firsts + seconds)

    def __call__(self, first: Estimate, second: Estimate) -> Contrast:
        alone = paired(first, second)
        if alone.bounds is None or first is second:
            return alone
        deviation = float((first.draws - second.draws)[self._usable].std())
        reach = self._multiple * max(deviation, self._floor)
        low, high = alone.difference - reach, alone.difference + reach
        return Contrast(first, second, (min(low, alone.bounds[0]), max(high, alone.bounds[1])))


def best_against_best(firsts: Sequence[Estimate], seconds: Sequence[Estimate]) -> Contrast:
    """The lowest of `firsts` less the lowest of `seconds`, allowing for both choices."""
    pair = (min(side, key=lambda each: each.value) for side in (firsts, seconds))
    return (
        paired(*pair) if len(firsts) == len(seconds) == 1 else Simultaneous(firsts, seconds)(*pair)
    )
