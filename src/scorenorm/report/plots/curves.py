"""Errors over all thresholds: DET, DIR and Bayes error curves."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import NullLocator
from scipy.special import expit, logit

from scorenorm.metrics.detection import actual_dcf, dir_curve
from scorenorm.report.frames import records
from scorenorm.report.plots.det import (
    covering,
    det_axes,
    det_limits,
    det_points,
    mark,
    operating_point,
    percent,
    probit,
    thinned,
)
from scorenorm.report.plots.sheet import Sheet, log_axis, named
from scorenorm.report.plots.style import BLACK, DASHES, GREEN, GREY, ORANGE, PINK
from scorenorm.report.plots.subject import Plot, Row, Subject
from scorenorm.report.words import ADAPTATIONS, counted, with_unit
from scorenorm.scores import MISIDENTIFIED

# Each T-norm's level, and the score that it standardises.
TNORMS = {
    "tnorm": ("utterance", "none"),
    "tnorm_phone": ("phone", "none_phone"),
    "tnorm_state": ("state", "none_state"),
}
_ADAPTATION_COLOURS = dict(zip(ADAPTATIONS, (BLACK, ORANGE, GREEN, PINK), strict=True))


class Curve(NamedTuple):
    subject: Subject
    row: Row
    label: str
    look: dict[str, Any]


def det_sheet(curves: Sequence[Curve]) -> Sheet:
    """Each curve is marked where the experiment's objective measures it."""
    sheet, findings = Sheet((3.3,), 3.3), curves[0].subject.findings
    (panel,) = sheet.panels
    objective = {
        "min_dcf": {"target_prior": findings.outline["effective_prior"]},
        "miss_at_fa_pct": {"false_alarm_rate": findings.outline["false_alarm_rate"]},
    }.get(findings.metric, {})
    eers, points = [curve.row["eer_pct"] for curve in curves], []
    low, high = det_limits(eers)
    for (subject, row, label, look), eer in zip(curves, eers, strict=True):
        targets, nontargets = subject.scores(row)
        x, y = det_points(targets, nontargets)
        points.append(operating_point(targets, nontargets, **objective))
        # The tables quote the false rejections at 1 % false acceptance, so show them within reason.
        high = max(high, min(percent(probit(y[x <= 1].min()) + 0.15), 70))
        away = "" if 0 < eer < 100 else ", off the axes"
        value = with_unit(row[findings.metric], findings.metric)
        panel.plot(x, y, **look, **named(f"{label}: {value}{away}"))
    low, high = covering(points, low, high)
    det_axes(panel, low, high)
    for curve, point in zip(curves, points, strict=True):
        if 0 < curve.row["eer_pct"] < 100:
            mark(panel, point, curve.look["color"])
    panel.plot((low, high), (low, high), color=GREY, linewidth=0.5, zorder=1)
    if not any(0 < eer < 100 for eer in eers):
        why = "No curve to show: the scores do not\noverlap, and probit axes omit 0 and 100 %."
        panel.text(0.5, 0.5, why, transform=panel.transAxes, ha="center", backgroundcolor="white")
    sheet.legend["title"] = f"At the dots: {findings.metric_name}"
    return sheet


def dir_sheet(curves: Sequence[Curve]) -> Sheet:
    sheet = Sheet()
    (panel,) = sheet.panels
    floor, lowest = 1.0, 0.01
    for subject, row, label, look in curves:
        right, unknown = subject.scores(row)
        wrong = int(np.count_nonzero(subject.labels == MISIDENTIFIED))
        false_positive, rate = dir_curve(right, unknown, misidentified=wrong)
        # Below one false positive the curve is level, so it may run on to the axis's end.
        lowest = min(1 / len(unknown), lowest)
        x, y = thinned(np.log10(np.maximum(false_positive, 1e-12)), rate, cell=0.002)
        floor = min(floor, rate[false_positive == 0].max())
        panel.step(100 * 10**x, 100 * y, **look, **named(label))
    log_axis(panel, "x", (1,))
    panel.set(xlim=(70 * lowest, 100), ylim=(max(100 * floor - 5, 0), 100.4))
    panel.set(xlabel="False positive rate, %", ylabel="Detection and identification rate, %")
    return sheet


def det_of_methods(subject: Subject) -> Plot:
    curves = [method_curve(subject, row) for row in subject.best.values()]
    caption = (
        f"Each method at {subject.findings.size_rule}. Lower and further left is better; a curve "
        f"meets the diagonal at its equal error rate. {subject.findings.task.det_note}"
    ).strip()
    return det_sheet(curves), caption


def det_of_tnorm(subject: Subject, method: str) -> Plot:
    level, standardised = TNORMS[method]
    baseline = standardised if standardised in subject.best else "none"
    row = records(subject.table("eer").query("method == @method"))[-1]
    rows = [subject.best[baseline], row] if baseline in subject.best else [row]
    caption = (
        f"T-norm at {level} level with the largest cohort, of {row['cohort_size']} models, "
        "against the score without it."
    )
    return det_sheet([method_curve(subject, row) for row in rows]), caption


def det_by_enrolment(subjects: Sequence[Subject]) -> Plot:
    runs, curves = subjects[0].findings.by_enrolment, []
    dashes = dict(zip(sorted(set(runs["enrol_utterances"])), cycle(DASHES)))
    for index, adaptation, utterances in runs[["adaptation", "enrol_utterances"]].itertuples():
        label = f"{ADAPTATIONS[adaptation]}, {counted(utterances, 'utterance')}"
        look = {"color": _ADAPTATION_COLOURS[adaptation], "linestyle": dashes[utterances]}
        curves.append(Curve(subjects[index], subjects[index].best["none"], label, look))
    caption = (
        "Scores without normalisation, by adaptation and amount of enrolment speech. Where other "
        "settings are swept, a curve is the best of them on the test trials, and so optimistic."
    )
    return det_sheet(curves), caption


def dir_of_methods(subject: Subject) -> Plot:
    sheet = dir_sheet([method_curve(subject, row) for row in subject.best.values()])
    ceiling = 100 - subject.table("eer")["osie_pct"].max()
    sheet.panels[0].axhline(ceiling, color=GREY, linestyle=":", **named("100 % − OSIE"))
    caption = (
        "The share of enrolled speakers' tests that are accepted with the right name, against the "
        "share of unknown speakers' tests that are accepted. Higher is better. No normalisation "
        "can pass the dotted line, because none changes the top-scoring speaker."
    )
    return sheet, caption


def bayes_error(subject: Subject) -> Plot:
    """The normalised Bayes error plot of Brümmer and de Villiers' BOSARIS toolkit."""
    sheet = Sheet()
    (panel,) = sheet.panels
    chosen = subject.findings.outline["target_prior"]
    log_odds = np.linspace(min(-7, logit(chosen) - 1), max(3, logit(chosen) + 1), 101)
    priors = expit(log_odds)
    for method, roc in subject.llrs.items():
        name = subject.name(subject.best[method])
        colour = subject.palette.line(method)["color"]
        actual = [actual_dcf(roc.targets, roc.nontargets, target_prior=each) for each in priors]
        panel.plot(priors, actual, color=colour, **named(f"{name}: actual"))
        least = [roc.min_dcf(prior) for prior in priors]
        panel.plot(priors, least, color=colour, linestyle=":", **named(f"{name}: minimum"))
    panel.axhline(1, color=GREY, linewidth=0.8, zorder=1, **named("Deciding by the prior alone"))
    panel.axvline(chosen, color=GREY, linewidth=0.8, linestyle="--", **named(f"Prior {chosen:g}"))
    panel.set(xscale="logit", xlim=priors[[0, -1]], ylim=(0, 1.25))
    panel.xaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
    panel.set(xlabel="Target prior, on a log-odds scale", ylabel="Normalised DCF, at unit costs")
    caption = (
        "The cost of deciding at the Bayes threshold, with scores calibrated on held-out speakers. "
        "Lower is better. The gap down to the dotted minimum is what calibration loses."
    )
    return sheet, caption


def method_curve(subject: Subject, row: Row) -> Curve:
    return Curve(subject, row, subject.name(row), subject.palette.line(row["method"]))
