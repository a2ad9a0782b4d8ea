"""Paired differences between estimates that share their bootstrap replicates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.metrics.bootstrap import interval

CLOSE = 0.1  # of the larger value
_NOTHING = 1e-9
_STEADY = "No interval: neither value varies over the replicates."


@dataclass(frozen=True, eq=False)
class Estimate:
    name: str
    value: float
    replicates: Vector  # empty if there is no interval
    obstacle: str  # why there is none
    step: float  # about what one more error would add
    widening: float  # of intervals, for few speakers
    limit: float = 100  # the metric lies between 0 and this


@dataclass(frozen=True)
class Contrast:
    """`first` minus `second`."""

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
    def tied(self) -> bool:
        """`first` is not shown to be higher. Values that never vary tie only if they are equal."""
        if self.bounds is None:
            return self.note != _STEADY or self.difference < _NOTHING
        return not self.higher

    @property
    def significant(self) -> bool | None:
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
    def columns(self) -> dict[str, Any]:
        """As the tables name them."""
        low, high = self.bounds or (None, None)
        reference = self.second.value
        return {
            "value": self.first.value,
            "reference_value": reference,
            "difference": self.difference,
            "difference_low": low,
            "difference_high": high,
            "relative_gain_pct": -100 * self.difference / reference if reference else None,
            "real": self.significant,
            "close": self.close,
            "note": self.note,
        }


def paired(first: Estimate, second: Estimate) -> Contrast:
    """For two estimates that were named before the results were seen."""
    if not first.replicates.size or not second.replicates.size:
        return Contrast(first, second, None, first.obstacle or second.obstacle)
    differences = first.replicates - second.replicates
    if np.isnan(differences).mean() > 0.025:
        return Contrast(
            first, second, None, "No interval: the metric is undefined in too many replicates."
        )
    if all(np.ptp(interval(each.replicates, each.widening)) < _NOTHING for each in (first, second)):
        return Contrast(first, second, None, _STEADY)
    return Contrast(first, second, interval(differences, max(first.widening, second.widening)))


def against_picked(rows: Sequence[Estimate], picked: Estimate) -> list[Contrast]:
    """Each row minus the one that was picked after the results were seen.

    A row's interval holds for all of its own comparisons at once, so also for the picked one.
    The truly best row is thus rarely shown to be worse (Gupta's subset selection), and no row
    pays for the comparisons among the others.
    """
    contrasts = [paired(row, picked) for row in rows]
    if all(contrast.bounds is None for contrast in contrasts):
        return contrasts
    widths = _half_widths(rows, rows)[:, rows.index(picked)].tolist()
    return [
        _covering(each, each.difference - half, each.difference + half)
        if each.first is not picked
        else each
        for each, half in zip(contrasts, widths, strict=True)
    ]


def best_against_best(firsts: Sequence[Estimate], seconds: Sequence[Estimate]) -> Contrast:
    """The lowest of `firsts` minus the lowest of `seconds`, bounded for the truly lowest of each.

    Whichever of `firsts` is truly lowest, its comparisons with `seconds` bound the difference
    from below, so the least of those bounds holds; and the other way round from above.
    """
    contrast = paired(*(min(side, key=lambda each: each.value) for side in (firsts, seconds)))
    if contrast.bounds is None or len(firsts) == len(seconds) == 1:
        return contrast
    firsts, seconds = (
        [each for each in side if each.replicates.size] for side in (firsts, seconds)
    )
    differences = np.subtract.outer([e.value for e in firsts], [e.value for e in seconds])
    low = (differences - _half_widths(firsts, seconds)).max(axis=1).min()
    high = (differences + _half_widths(seconds, firsts).T).min(axis=0).max()
    return _covering(contrast, float(low), float(high))


def _covering(contrast: Contrast, low: float, high: float) -> Contrast:
    """Allowing for a choice never narrows the pair's own interval, nor passes what is possible."""
    if contrast.bounds is None:
        return contrast
    low, high = min(low, contrast.bounds[0]), max(high, contrast.bounds[1])
    limit = contrast.first.limit
    return replace(contrast, bounds=(max(low, -limit), min(high, limit)))


def _half_widths(rows: Sequence[Estimate], rivals: Sequence[Estimate]) -> Matrix:
    """Half-widths (rows, rivals) of intervals that hold at once for one row against all rivals.

    Each is the pair's standard deviation times the factor that covers all of the row's pairs in
    95 % of the replicates.
    """
    both = [*rows, *rivals]
    # Neighbouring sizes differ in a few replicates by one error, which would be many deviations.
    floor, widening = max(each.step for each in both), max(each.widening for each in both)
    errors = np.array([each.replicates for each in both], np.float32)
    errors = errors.compress(~np.isnan(errors).any(axis=0), axis=1)
    errors -= errors.mean(axis=1, keepdims=True)
    half_widths = np.empty((len(rows), len(rivals)))
    for place, row in enumerate(errors[: len(rows)]):
        gaps = errors[len(rows) :] - row
        deviations = np.maximum(np.sqrt(np.einsum("pd,pd->p", gaps, gaps) / len(row)), floor)
        gaps /= deviations[:, None]
        half_widths[place] = deviations * np.quantile(np.abs(gaps, out=gaps).max(axis=0), 0.95)
    return half_widths * widening
