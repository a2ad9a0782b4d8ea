"""Plots of the conclusion's tables: errors by cohort size and watchlist size, and paired gains."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from scorenorm.report.frames import records
from scorenorm.report.plots.sheet import Sheet, log_axis, named
from scorenorm.report.plots.style import BLACK, GREY
from scorenorm.report.plots.subject import Drawn, Subject
from scorenorm.report.words import method_at

_INTERVAL = "eer_low_pct", "eer_high_pct"
_MOST_MARKED = 15  # points on a line
_MOST_BANDS = 2  # more would blur into one


def eer_by_size(subject: Subject) -> Drawn:
    sheet = Sheet((3.5, 0.7), gap=0.12)
    panel, aside = sheet.panels
    aside.sharey(panel)
    table, unsized = subject.table("eer").astype({"cohort_size": float}), 0
    for method in subject.best:
        rows = table[table["method"] == method]
        line, point = subject.palette.line(method), subject.palette.point(method)
        sizes, eer, low, high = rows[["cohort_size", "eer_pct", *_INTERVAL]].to_numpy().T
        if np.isnan(sizes[0]):
            panel.axhline(eer[0], **(line | point), linewidth=0.9, markevery=[], **named(method))
            aside.vlines(unsized, low, high, color=point["color"])
            aside.plot(unsized, eer, **point)
            unsized += 1
        else:
            every = 1 if len(rows) <= _MOST_MARKED else 1 / _MOST_MARKED  # a share of the panel
            panel.plot(sizes, eer, **(line | point), markevery=every, zorder=3, **named(method))
            if len(panel.collections) < _MOST_BANDS:
                panel.fill_between(sizes, low, high, color=point["color"], alpha=0.15, linewidth=0)
    _count_axis(panel, table["cohort_size"])
    _rate_axis(panel, table["eer_pct"], np.fmin(table["eer_low_pct"], table["eer_pct"]))
    panel.set(xlabel="Cohort size K", ylabel=f"{subject.findings.eer_name} (%)")
    aside.set(xlim=(-0.8, max(unsized, 1) - 0.2), xticks=[], xlabel="No K", visible=unsized > 0)
    aside.spines.left.set_visible(False)
    aside.tick_params(left=False, labelleft=False)
    caption = (
        "A horizontal line is a method without a cohort size. Bars, and bands for the two best "
        "curves, are 95 % intervals over speakers, where there are enough of them. Methods share "
        "their speakers, so an overlap does not mean a tie: see the paired differences."
    )
    return sheet, caption


def error_by_enrolled(subject: Subject) -> Drawn:
    sheet = Sheet((2.3, 2.3), 2.6)
    first, second = sheet.panels
    table = subject.table("watchlist").astype({"enrolled": int})
    for method, rows in table.sort_values("enrolled", kind="stable").groupby("method", sort=False):
        look = subject.palette.line(method) | subject.palette.point(method)
        second.plot(rows["enrolled"], rows["eer_pct"], **look, **named(method))
    first.plot(rows["enrolled"], rows["osie_pct"], color=BLACK, marker="o")
    first.set(title="Misidentification", ylabel="OSIE (%)", ylim=(0, None))
    second.set(title="Known or unknown", ylabel="OSI-EER (%)", ylim=(0, None))
    for panel in sheet.panels:
        _count_axis(panel, table["enrolled"])
        panel.set_xlabel("Enrolled speakers")
    caption = (
        "Both stages on shorter watchlists, drawn from the same scores. The first stage is the "
        "same for every method. Methods that need an outside cohort are not shown."
    )
    return sheet, caption


def paired_differences(subject: Subject) -> Drawn:
    findings, best = subject.findings, subject.best
    sheet = Sheet((3.6,), 0.3 + 0.26 * len(best))
    (panel,) = sheet.panels
    places = {(method, row["cohort_size"]): at for at, (method, row) in enumerate(best.items())}
    comparisons = subject.table("comparisons").query("against == 'best'")
    for row in records(comparisons.dropna(subset="difference")):
        if (place := places.get((row["method"], row["cohort_size"]))) is not None:
            colour = subject.palette.point(row["method"])["color"]
            panel.plot([row["difference_low"], row["difference_high"]], [place] * 2, color=colour)
            fill = colour if row["real"] else "white"
            panel.plot(row["difference"], place, "o", color=colour, mfc=fill, markersize=5.5)
    # `none` may be the best even when it is not among the methods.
    for method in set(comparisons["reference_method"]) & set(best):
        panel.plot(0, list(best).index(method), "|", color=BLACK, markersize=9, mew=2)
    unit = " (points)" if findings.metric.endswith("_pct") else ""
    panel.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    panel.set(xlabel=f"{findings.metric_name} minus the best{unit}", ylim=(len(best) - 0.4, -0.6))
    panel.xaxis.set_major_locator(MaxNLocator(5, steps=(1, 2, 5, 10)))
    panel.spines.left.set_visible(False)
    panel.set_yticks(range(len(places)), [method_at(*row) for row in places])
    panel.tick_params(left=False)
    panel.grid(False, axis="y")
    caption = (
        "Each method at its best cohort size, minus the best row, with a simultaneous 95 % "
        "interval, which allows for picking the best of many. Filled points are significant."
    )
    if comparisons["real"].isna().all():
        note = " ".join(comparisons["note"].head(1))
        caption = f"Each method at its best cohort size, minus the best row. {note}"
    return sheet, caption


def _count_axis(panel: Axes, counts: pd.Series) -> None:
    ratio = counts.max() / counts.min()
    if ratio >= 20:
        log_axis(panel, "x", (1, 2, 5) if ratio < 500 else (1,))
    else:
        panel.xaxis.set_major_locator(MaxNLocator(7, steps=(1, 2, 5, 10), integer=True))


def _rate_axis(panel: Axes, rates: pd.Series, lower_bounds: pd.Series) -> None:
    """Logarithmic where one poor method would otherwise flatten all the others."""
    if lower_bounds.min() > 0 and rates.max() > 4 * rates.min():
        log_axis(panel, "y", (1, 2, 3, 5, 7))
    elif rates.max() == 0:
        panel.set_ylim(-0.05, 1)
