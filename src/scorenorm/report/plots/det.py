"""DET curves on probit axes, for the report and for notebooks. Coordinates are in percent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import Locator, NullLocator
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from scorenorm.arrays import Vector
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.metrics.detection import det_curve, eer
from scorenorm.metrics.roc import Roc, normalised_cost

_OFF_THE_AXES = 7.0  # stands for the infinite probit of a rate of 0 or 100 %
# The rounder first: where two would collide, the later one gives way.
_TICKS = (1, 10, 0.1, 0.01, 0.001, 40, 20, 5, 2, 0.5, 0.2, 60, 80, 90, 95, 99, 99.9, 0.05, 0.02, 30)


class Point(NamedTuple):
    """Probit axes omit 0 and 100 %, so such a rate stands half an error away, and is not exact."""

    false_alarms: float
    misses: float
    exact: bool


def plot_det(
    trials: pd.DataFrame,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    target_prior: float | None = None,
    false_alarm_rate: float | None = None,
    **line: Any,
) -> Axes:
    """Draw a detection error trade-off curve, and return its axes.

    `trials` has a row per trial and the columns `score` and `label`, as `Results.scores` gives
    them. A label is "target" or "nontarget", True or False, or 1 or 0. An open set's
    "misidentified" tests are left out, as they are from its EER. `label` names the curve in the
    legend, and other keywords go to `Axes.plot`. Without `ax`, pyplot's current axes are used.

    Both axes are probit scales in percent, so `ax.set_xlim(0.1, 40)` works. Their limits widen to
    show each curve's equal error rate. With `target_prior` they also show the point of minDCF, or
    with `false_alarm_rate`, a fraction, the point at that rate, and a dot marks it.

    A. Martin, G. Doddington, T. Kamm, M. Ordowski and M. Przybocki, "The DET curve in assessment
    of detection task performance", Eurospeech 1997.

    >>> from matplotlib.figure import Figure
    >>> trials = pd.DataFrame({"score": [0, 2, 1, 3], "label": [0, 0, 1, 1]})
    >>> ax = plot_det(trials, Figure().subplots(), label="Cosine")
    >>> ax.lines[0].get_xydata()[1:-1].round().tolist()  # false acceptances and rejections
    [[50.0, 0.0], [50.0, 50.0], [0.0, 50.0]]
    """
    targets, nontargets = _by_class(trials)
    rate, points = 100 * eer(targets, nontargets), det_points(targets, nontargets)
    if not 0 < rate < 100:
        warn(f"An EER of {rate:g} % lies off probit axes, so its DET curve does not show.")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    earlier = ax.get_xlim() if isinstance(ax.xaxis.get_major_locator(), _PercentTicks) else ()
    limits = [*det_limits([rate]), *earlier]
    marked = []
    if target_prior is not None or false_alarm_rate is not None:
        marked.append(operating_point(targets, nontargets, target_prior, false_alarm_rate))
    det_axes(ax, *covering(marked, min(limits), max(limits)))
    (curve,) = ax.plot(*points, label=label, **line)
    for point in marked:
        mark(ax, point, curve.get_color())
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper right")
    return ax


def det_points(targets: Vector, nontargets: Vector) -> tuple[Vector, Vector]:
    """False acceptance and false rejection rates: only as many as a plot can resolve."""
    x, y = thinned(*probit(100 * np.array(det_curve(targets, nontargets))), cell=0.004)
    return percent(x), percent(y)


def operating_point(
    targets: Vector,
    nontargets: Vector,
    target_prior: float | None = None,
    false_alarm_rate: float | None = None,
) -> Point:
    """Of minDCF at the prior, of the false-alarm rate, or without either of the EER."""
    roc = Roc(targets, nontargets)
    if target_prior is not None and false_alarm_rate is not None:
        raise ScorenormError("give `target_prior` or `false_alarm_rate`, not both.")
    if target_prior is not None:
        best = normalised_cost(*roc.curve, target_prior).argmin()
        miss, false_alarm = (float(rates[best]) for rates in roc.curve)
    elif false_alarm_rate is not None:
        miss, false_alarm = roc.miss_rate_at(false_alarm_rate), false_alarm_rate
    else:
        miss = false_alarm = roc.eer()
    rates, steps = np.array([false_alarm, miss]), 0.5 / np.array([len(nontargets), len(targets)])
    shown = np.where(rates == 0, steps, np.where(rates == 1, 1 - steps, rates))
    return Point(100 * shown[0], 100 * shown[1], exact=bool((shown == rates).all()))


def covering(points: Sequence[Point], low: float, high: float) -> tuple[float, float]:
    """Limits of both axes, widened to leave a margin around the points."""
    at = probit([rate for point in points for rate in point[:2]])
    return min([low, *percent(at - 0.25)]), max([high, *percent(at + 0.25)])


def mark(panel: Axes, point: Point, colour: Any) -> None:
    fill = colour if point.exact else "white"
    panel.plot(*point[:2], "o", color=colour, markerfacecolor=fill, markersize=5.5, zorder=4)


def det_limits(eers_pct: Sequence[float]) -> tuple[float, float]:
    """Rates that bound both axes, so that each curve's crossing and its surroundings show."""
    inside = probit([rate for rate in eers_pct if 0 < rate < 100] or [5])
    low, high = min(inside.min() - 1.1, -2.45), max(inside.min() + 1.2, inside.max() + 0.5)
    return percent(low), percent(high)


def det_axes(panel: Axes, low: float, high: float) -> None:
    panel.set_xscale("function", functions=(probit, percent))
    panel.set_yscale("function", functions=(probit, percent))
    for axis in (panel.xaxis, panel.yaxis):
        axis.set(major_locator=_PercentTicks(), minor_locator=NullLocator())
        axis.set_major_formatter("{x:g}")
    panel.set(xlim=(low, high), ylim=(low, high), box_aspect=1)
    panel.set(xlabel="False acceptance rate, %", ylabel="False rejection rate, %")


def probit(rates_pct: ArrayLike) -> Any:
    return np.clip(ndtri(np.clip(rates_pct, 0, 100) / 100), -_OFF_THE_AXES, _OFF_THE_AXES)


def percent(probits: ArrayLike) -> Any:
    return 100 * ndtr(probits)


def thinned(x: Vector, y: Vector, *, cell: float) -> tuple[Vector, Vector]:
    """Keep only the points where a curve enters or leaves a cell of a square grid."""
    crossing = (np.diff(x // cell) != 0) | (np.diff(y // cell) != 0)
    kept = np.r_[True, crossing] | np.r_[crossing, True]
    return x[kept], y[kept]


class _PercentTicks(Locator):
    def __call__(self) -> list[float]:
        assert self.axis is not None
        low, high = sorted(probit(self.axis.get_view_interval()))
        ticks: dict[float, float] = {}
        for rate, at in zip(_TICKS, probit(_TICKS), strict=True):
            if low <= at <= high and all(abs(at - other) > (high - low) / 13 for other in ticks):
                ticks[at] = rate
        return sorted(ticks.values())


def _by_class(trials: pd.DataFrame) -> tuple[Vector, Vector]:
    if missing := [name for name in ("score", "label") if name not in trials]:
        raise ScorenormError(f"the trials lack the column {a_few(missing)}. Add or rename it.")
    labels, scores = trials["label"].astype(object), trials["score"].to_numpy(float)
    target, nontarget = labels.isin(["target", 1]), labels.isin(["nontarget", 0])
    if unknown := set(labels[~(target | nontarget)]) - {"misidentified", "unscored"}:
        raise ScorenormError(
            f"the trials have the label {a_few(unknown)}. Use 'target' and 'nontarget', or 1 and 0."
        )
    return scores[target], scores[nontarget]
