"""Errors over all thresholds: DET and DIR curves."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from scorenorm.arrays import Vector
from scorenorm.metrics.detection import det_curve, dir_curve
from scorenorm.report.frames import records
from scorenorm.report.plots.sheet import Sheet, log_axis, named
from scorenorm.report.plots.style import BLACK, DASHES, GREEN, GREY, ORANGE, PINK
from scorenorm.report.plots.subject import Drawn, Row, Subject
from scorenorm.report.words import ADAPTATIONS, counted, method_at, number
from scorenorm.scores import MISIDENTIFIED

# Each T-norm's level, and the score that it standardises.
TNORMS = {
    "tnorm": ("utterance", "none"),
    "tnorm_phone": ("phone", "none_phone"),
    "tnorm_state": ("state", "none_state"),
}
_ADAPTATION_COLOURS = dict(zip(ADAPTATIONS, (BLACK, ORANGE, GREEN, PINK), strict=True))
_OFF_THE_AXES = 7.0  # stands for the infinite probit of a rate of 0 or 1
# In percent, the rounder first: where two would collide, the later one gives way.
_TICKS = (1, 10, 0.1, 0.01, 0.001, 40, 20, 5, 2, 0.5, 0.2, 60, 80, 90, 95, 99, 99.9, 0.05, 0.02, 30)


class Curve(NamedTuple):
    label: str
    look: dict[str, Any]
    eer_pct: float
    x: Vector  # probits
    y: Vector


def probit(rates: ArrayLike) -> Any:
    return np.clip(ndtri(rates), -_OFF_THE_AXES, _OFF_THE_AXES)


def thinned(x: Vector, y: Vector, *, cell: float) -> tuple[Vector, Vector]:
    """Keep only the points where a curve enters or leaves a cell of a square grid."""
    crossing = (np.diff(x // cell) != 0) | (np.diff(y // cell) != 0)
    kept = np.r_[True, crossing] | np.r_[crossing, True]
    return x[kept], y[kept]


def det_limits(eers_pct: Sequence[float]) -> tuple[float, float]:
    """Probits that bound both axes, so that each curve's crossing and its surroundings show."""
    inside = probit([rate / 100 for rate in eers_pct if 0 < rate < 100] or [0.05])
    return min(inside.min() - 1.1, -2.45), max(inside.min() + 1.2, inside.max() + 0.5)


def det_sheet(curves: Sequence[Curve], eer_name: str) -> Sheet:
    sheet = Sheet((3.3,), 3.3)
    (panel,) = sheet.panels
    low, high = det_limits([curve.eer_pct for curve in curves])
    # The tables quote the false rejections at 1 % false acceptance, so show them within reason.
    quoted = max(c.y[c.x <= probit(0.01)].min(initial=_OFF_THE_AXES) for c in curves)
    limits = low, high = low, max(high, min(quoted + 0.15, probit(0.7)))
    panel.plot(limits, limits, color=GREY, linewidth=0.5)
    for label, look, eer_pct, x, y in curves:
        away = "" if 0 < eer_pct < 100 else ", off the axes"
        panel.plot(x, y, **look, **named(f"{label}: {number(eer_pct)} %{away}"))
    if not any(0 < curve.eer_pct < 100 for curve in curves):
        why = "No curve to show: the scores do not\noverlap, and probit axes omit 0 and 100 %."
        panel.text(0.5, 0.5, why, transform=panel.transAxes, ha="center", backgroundcolor="white")
    ticks: dict[float, str] = {}
    for percent in _TICKS:
        at = float(probit(percent / 100))
        if low <= at <= high and all(abs(at - other) > (high - low) / 13 for other in ticks):
            ticks[at] = f"{percent:g}"
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_ticks(list(ticks), list(ticks.values()))
    panel.set(xlim=limits, ylim=limits)
    panel.set(xlabel="False acceptance rate (%)", ylabel="False rejection rate (%)")
    sheet.legend_title = eer_name
    return sheet


def det_of_methods(subject: Subject) -> Drawn:
    curves = [_method_curve(subject, row) for row in subject.best.values()]
    caption = (
        "Each method at its best cohort size on these trials. Lower and further left is better; "
        "a curve meets the diagonal at its equal error rate."
    )
    if subject.findings.open_set:
        caption += " Misidentified tests are left out."
    return det_sheet(curves, subject.findings.eer_name), caption


def det_of_tnorm(subject: Subject, method: str) -> Drawn:
    level, standardised = TNORMS[method]
    baseline = standardised if standardised in subject.best else "none"
    row = records(subject.table("eer").query("method == @method"))[-1]
    rows = [subject.best[baseline], row] if baseline in subject.best else [row]
    caption = (
        f"T-norm at {level} level with the largest cohort, of {row['cohort_size']} models, "
        "against the score without it."
    )
    return det_sheet([_method_curve(subject, row) for row in rows], "EER"), caption


def det_by_enrolment(subjects: Sequence[Subject]) -> Drawn:
    runs, curves = subjects[0].findings.by_enrolment, []
    dashes = dict(zip(sorted(set(runs["enrol_utterances"])), cycle(DASHES)))
    for index, adaptation, utterances in runs[["adaptation", "enrol_utterances"]].itertuples():
        label = f"{ADAPTATIONS[adaptation]}, {counted(utterances, 'utterance')}"
        look = {"color": _ADAPTATION_COLOURS[adaptation], "linestyle": dashes[utterances]}
        curves.append(_curve(subjects[index], subjects[index].best["none"], label, look))
    caption = (
        "Scores without normalisation, by adaptation and amount of enrolment speech. Where other "
        "settings are swept, a curve is the best of them on the test trials, and so optimistic."
    )
    return det_sheet(curves, "EER"), caption


def dir_of_methods(subject: Subject) -> Drawn:
    sheet = Sheet()
    (panel,) = sheet.panels
    wrong = int(np.count_nonzero(subject.labels == MISIDENTIFIED))
    floor = 1.0
    for method, row in subject.best.items():
        right, unknown = subject.scores(row)
        false_positive, rate = dir_curve(right, unknown, misidentified=wrong)
        # Below one false positive the curve is level, so it may run on to the axis's end.
        lowest = min(1 / len(unknown), 0.01)
        x, y = thinned(np.log10(np.maximum(false_positive, lowest / 2)), rate, cell=0.002)
        floor = min(floor, rate[false_positive == 0].max())
        label = method_at(method, row["cohort_size"])
        panel.step(100 * 10**x, 100 * y, **subject.palette.line(method), **named(label))
    ceiling = 100 * len(right) / (len(right) + wrong)
    panel.axhline(ceiling, color=GREY, linewidth=0.8, linestyle=":", **named("100 % − OSIE"))
    log_axis(panel, "x", (1,))
    panel.set(xlim=(70 * lowest, 100), ylim=(max(100 * floor - 5, 0), 100.4))
    panel.set(xlabel="False positive rate (%)", ylabel="Detection and identification rate (%)")
    caption = (
        "The share of enrolled speakers' tests that are accepted with the right name, against the "
        "share of unknown speakers' tests that are accepted. Higher is better. No normalisation "
        "can pass the dotted line, because none changes the top-scoring speaker."
    )
    return sheet, caption


def _method_curve(subject: Subject, row: Row) -> Curve:
    label = method_at(row["method"], row["cohort_size"])
    return _curve(subject, row, label, subject.palette.line(row["method"]))


def _curve(subject: Subject, row: Row, label: str, look: dict[str, Any]) -> Curve:
    x, y = probit(det_curve(*subject.scores(row)))
    return Curve(label, look, row["eer_pct"], *thinned(x, y, cell=0.004))
