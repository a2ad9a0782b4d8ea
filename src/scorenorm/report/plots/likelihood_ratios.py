"""Tippett and empirical cross-entropy plots of held-out likelihood ratios, in log10.

D. Meuwly, D. Ramos and R. Haraksim, "A guideline for the validation of likelihood ratio methods
used for forensic evidence evaluation", Forensic Science International, 2017.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import entr, expit

from scorenorm.arrays import Vector
from scorenorm.evaluation.pairs import CLEAN
from scorenorm.metrics.roc import Roc
from scorenorm.report.plots.sheet import Sheet, named, shortened
from scorenorm.report.plots.style import BLACK, COLOURS, DASHED, DOTTED, GREY, SOLID
from scorenorm.report.plots.subject import Plot, Subject

LN10 = np.log(10)
PRIOR_LOG10_ODDS = np.linspace(-3, 3, 61)
_MOST_PANELS = 5
_TIPPETT = (
    "Rising curves are the share of target trials with at most that likelihood ratio, and falling "
    "ones the share of non-target trials with at least that. At 0 they give the rates of "
    "misleading evidence."
)
_CROSS_ENTROPY = (
    "Lower is better, and the value at 0 is Cllr. Where a curve lies above the dotted one, the "
    "ratios do more harm than good."
)


def tippett_shares(llrs: Roc, log10_ratios: Vector) -> tuple[Vector, Vector]:
    """The shares of targets at or below each value, and of non-targets at or above it."""
    below = (llrs.targets / LN10).searchsorted(log10_ratios, "right") / len(llrs.targets)
    return below, 1 - (llrs.nontargets / LN10).searchsorted(log10_ratios) / len(llrs.nontargets)


def cross_entropy(llrs: Roc, prior_log10_odds: Vector) -> Vector:
    """In bits, at each prior. Ratios are pooled within 0.1 %, so a long list costs no more."""
    log_odds, nats = LN10 * prior_log10_odds, np.zeros(len(prior_log10_odds))
    for sign, values in (1, llrs.targets), (-1, llrs.nontargets):
        _, starts, counts = np.unique(values.round(3), return_index=True, return_counts=True)
        means = np.add.reduceat(values, starts) / counts
        losses = [np.logaddexp(0, -sign * (means + each)) @ counts for each in log_odds]
        nats += expit(sign * log_odds) * losses / len(values)
    return nats / np.log(2)


def tippett(subject: Subject) -> Plot:
    sheet = Sheet()
    _tippett_panels(sheet, [_by_method(subject)])
    return sheet, f"Scores calibrated on held-out speakers. {_TIPPETT}"


def empirical_cross_entropy(subject: Subject) -> Plot:
    sheet, curves = Sheet(), _by_method(subject)
    _cross_entropy_panels(sheet, [curves])
    (panel,) = sheet.panels
    for llrs, look in curves:
        least = [llrs.min_cross_entropy(prior) for prior in expit(LN10 * PRIOR_LOG10_ODDS)]
        panel.plot(PRIOR_LOG10_ODDS, least, color=look["color"], linestyle=DASHED, linewidth=0.8)
    panel.plot([], [], color=BLACK, linestyle=DASHED, linewidth=0.8, **named("Best calibration"))
    caption = (
        f"Scores calibrated on held-out speakers. {_CROSS_ENTROPY} The gap down to a dashed "
        "curve, the best monotone calibration of these very scores, is what calibration loses."
    )
    return sheet, caption


def tippett_by_condition(subject: Subject) -> Plot:
    return _by_condition(subject, _tippett_panels, _TIPPETT)


def cross_entropy_by_condition(subject: Subject) -> Plot:
    return _by_condition(subject, _cross_entropy_panels, _CROSS_ENTROPY)


_Curves = list[tuple[Roc, dict[str, Any]]]  # natural log-likelihood ratios, and their look


def _by_method(subject: Subject) -> _Curves:
    """Dashes have another meaning here, so width tells a dark colour from the baseline's black."""
    curves = []
    for method, llrs in subject.llrs.items():
        look = {"color": subject.palette.line(method)["color"]}
        look["linewidth"] = 0.9 if look["color"] == BLACK else 2.0
        curves.append((llrs, look | named(subject.name(subject.best[method]))))
    return curves


def _by_condition(
    subject: Subject, draw: Callable[[Sheet, Sequence[_Curves]], None], caption: str
) -> Plot:
    """A panel for each condition of enrolment, and a colour for each of the test."""
    row, by_pair = subject.llrs_by_pair

    def commonest(side: int, most: int) -> list[str]:
        trials = dict.fromkeys((pair[side] for pair in by_pair), 0)
        for pair, llrs in by_pair.items():
            trials[pair[side]] += len(llrs.targets)
        kept = sorted(trials, key=lambda name: -trials[name])[:most]
        return sorted(kept, key=lambda name: (name != CLEAN, name))

    enrolments, tests = commonest(0, _MOST_PANELS), commonest(1, len(COLOURS))
    panels = [
        [
            (by_pair[enrol, test], {"color": colour, **named(shortened(test))})
            for test, colour in zip(tests, COLOURS, strict=False)
            if (enrol, test) in by_pair
        ]
        for enrol in enrolments
    ]
    sheet = Sheet([max(1.9, 3.6 / len(panels))] * len(panels), 2.3, gap=0.2)
    draw(sheet, panels)
    for panel, enrol in zip(sheet.panels, enrolments, strict=True):
        panel.set_title(f"Enrolment: {shortened(enrol)}", size=8.8)
        panel.label_outer()
    sheet.legend["title"] = f"{subject.name(row)}\nby the test's condition"
    caption = (
        f"{subject.name(row)} in each pair of conditions, under one calibration on the pooled "
        f"trials of held-out speakers. {caption}"
    )
    if (shown := sum(map(len, panels))) < len(by_pair):
        caption += f" These are {shown} of {len(by_pair)} pairs; conditions.csv has all."
    return sheet, caption


def _tippett_panels(sheet: Sheet, panels: Sequence[_Curves]) -> None:
    """The axis spans all but the outermost hundredth of either class."""
    every = [llrs for curves in panels for llrs, _ in curves]
    low = min(-LN10, *(llrs.nontargets[len(llrs.nontargets) // 100] for llrs in every))
    high = max(LN10, *(llrs.targets[-1 - len(llrs.targets) // 100] for llrs in every))
    ratios = np.union1d(np.linspace(low, high, 400) / LN10, 0)
    for panel, curves in zip(sheet.panels, panels, strict=True):
        for llrs, look in curves:
            targets, nontargets = tippett_shares(llrs, ratios)
            (line,) = panel.plot(ratios, 100 * targets, **look)
            alike = {"color": look["color"], "linewidth": line.get_linewidth()}
            panel.plot(ratios, 100 * nontargets, linestyle=DASHED, **alike)
        _axes(panel, "Likelihood ratio, log₁₀", "Cumulative share of trials, %", ratios, 100.5)
    for style, label in (SOLID, "Targets"), (DASHED, "Non-targets"):
        panel.plot([], [], color=GREY, linestyle=style, **named(label))


def _cross_entropy_panels(sheet: Sheet, panels: Sequence[_Curves]) -> None:
    odds, priors = PRIOR_LOG10_ODDS, expit(LN10 * PRIOR_LOG10_ODDS)
    neutral = (entr(priors) + entr(1 - priors)) / np.log(2)
    for panel, curves in zip(sheet.panels, panels, strict=True):
        for llrs, look in curves:
            panel.plot(odds, cross_entropy(llrs, odds), **look)
    top = 1.05 * max(1, *(np.max(line.get_ydata()) for p in sheet.panels for line in p.lines))
    for panel in sheet.panels:
        key = named("Always a ratio of 1") if panel is sheet.panels[-1] else {}
        panel.plot(odds, neutral, color=GREY, linestyle=DOTTED, **key)
        _axes(panel, "Prior odds, log₁₀", "Empirical cross-entropy, bits", odds, top)


def _axes(panel: Axes, xlabel: str, ylabel: str, x: Vector, top: float) -> None:
    panel.axvline(0, color=GREY, linewidth=0.6, zorder=1)
    panel.set(xlabel=xlabel, ylabel=ylabel, xlim=x[[0, -1]], ylim=(0, top))
    panel.locator_params("x", nbins=8, steps=(1, 2, 5, 10), integer=True)
