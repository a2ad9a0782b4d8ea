"""Plots of the conclusion's tables: errors by cohort size and watchlist size, and paired gains."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from scorenorm.report.findings import of_run
from scorenorm.report.frames import records
from scorenorm.report.plots.sheet import Sheet, log_axis, named, printable, seaborn
from scorenorm.report.plots.style import BLACK, GREY, VERMILION
from scorenorm.report.plots.subject import Plot, Row, Subject
from scorenorm.report.words import heading, number

_INTERVAL = "eer_low_pct", "eer_high_pct"
_MOST_MARKED = 15  # points on a line
_MOST_NUMBERED = 12  # columns of a heat map
_MOST_BANDS = 2  # more would blur into one


def eer_by_size(subject: Subject) -> Plot:
    sheet = Sheet((3.5, 0.7), gap=0.12)
    panel, aside = sheet.panels
    aside.sharey(panel)
    table, unsized = subject.table("eer").astype({"cohort_size": float}), 0
    for method in subject.best:
        rows = table[table["method"] == method]
        line, point = subject.palette.line(method), subject.palette.point(method)
        sizes, eer, low, high = rows[["cohort_size", "eer_pct", *_INTERVAL]].to_numpy().T
        if np.isnan(sizes[0]):
            panel.axhline(
                eer[0],
                **(line | point),
                linewidth=0.9,
                markevery=[],
                **named(subject.method_name(method)),
            )
            aside.vlines(unsized, low, high, color=point["color"])
            aside.plot(unsized, eer, **point)
            unsized += 1
        else:
            every = 1 if len(rows) <= _MOST_MARKED else 1 / _MOST_MARKED  # a share of the panel
            panel.plot(
                sizes,
                eer,
                **(line | point),
                markevery=every,
                zorder=3,
                **named(subject.method_name(method)),
            )
            if len(panel.collections) < _MOST_BANDS:
                panel.fill_between(sizes, low, high, color=point["color"], alpha=0.15, linewidth=0)
    count_axis(panel, table["cohort_size"])
    _rate_axis(panel, table["eer_pct"], np.fmin(table["eer_low_pct"], table["eer_pct"]))
    panel.set(xlabel="Cohort size K", ylabel=f"{subject.findings.task.eer_name}, %")
    aside.set(xlim=(-0.8, max(unsized, 1) - 0.2), xticks=[], xlabel="No K", visible=unsized > 0)
    aside.spines.left.set_visible(False)
    aside.tick_params(left=False, labelleft=False)
    caption = (
        "A horizontal line is a method without a cohort size. Bars, and bands for the two best "
        "curves, are 95 % intervals over speakers, where there are enough of them. Methods share "
        "their speakers, so an overlap does not mean a tie: see the paired differences."
    )
    return sheet, caption


def method_by_size(subject: Subject) -> Plot:
    findings, best = subject.findings, subject.best
    table = subject.table("eer").fillna({"cohort_size": 0})
    grid = table.pivot(index="method", columns="cohort_size", values=findings.metric).loc[[*best]]
    numbered = grid.shape[1] <= _MOST_NUMBERED
    width = max(0.5 * grid.shape[1], 2.5) if numbered else 5
    sheet = Sheet((width, 0.12), max(0.27 * len(grid), 1.4), gap=0.15)
    panel, bar = sheet.panels
    # One poor cell should not take the whole range of colours.
    low, high = np.nanquantile(grid, [0, 0.9])
    shown = grid.rename(index=lambda method: printable(subject.method_name(method)))
    shown.columns = [f"{size:,}" if size else "No K" for size in grid.columns]
    seaborn().heatmap(
        shown,
        annot=shown.map(number, column=findings.metric) if numbered else None,
        fmt="",
        annot_kws={"size": 8},
        vmin=low,
        vmax=max(high, low + 1e-3),
        cmap="mako_r",
        linewidths=0.5 * numbered,
        xticklabels=1 + (grid.shape[1] - 1) // _MOST_NUMBERED,
        yticklabels=True,
        ax=panel,
        cbar_ax=bar,
        cbar_kws={"label": heading(findings.metric_name, findings.metric), "extend": "max"},
    )
    column = grid.columns.get_loc(next(iter(best.values()))["cohort_size"] or 0)
    panel.add_patch(Rectangle((column, 0), 1, 1, fill=False, ec=VERMILION, lw=1.8, clip_on=False))
    panel.set(xlabel="Cohort size K", ylabel="")
    panel.tick_params(labelrotation=0)
    panel.grid(False)
    caption = (
        "Each method at each cohort size. Lighter is better, and the frame marks the chosen row. "
        "Small differences may not be significant: see the paired differences."
    )
    return sheet, caption


def error_by_enrolled(subject: Subject) -> Plot:
    sheet = Sheet((2.3, 2.3), 2.6)
    first, second = sheet.panels
    table = subject.table("watchlist").astype({"enrolled": int})
    for method, rows in table.sort_values("enrolled", kind="stable").groupby("method", sort=False):
        look = subject.palette.line(method) | subject.palette.point(method)
        second.plot(rows["enrolled"], rows["eer_pct"], **look, **named(subject.method_name(method)))
    first.plot(rows["enrolled"], rows["osie_pct"], color=BLACK, marker="o")
    first.set(title="Misidentification", ylabel="OSIE, %", ylim=(0, None))
    second.set(title="Known or unknown", ylabel="OSI-EER, %", ylim=(0, None))
    for panel in sheet.panels:
        count_axis(panel, table["enrolled"])
        panel.set_xlabel("Enrolled speakers")
    caption = (
        "Both stages on shorter watchlists, drawn from the same scores. The first stage is the "
        "same for every method. Methods that need an outside cohort are not shown."
    )
    return sheet, caption


def paired_differences(subject: Subject) -> Plot:
    findings, best = subject.findings, subject.best
    comparisons = of_run(findings.against_recommended, subject.run)
    by_row = {(row["method"], row["cohort_size"]): row for row in records(comparisons)}
    rows = [
        (subject.method_name(*key), subject.palette.point(key[0])["color"], by_row.get(key))
        for key in ((method, row["cohort_size"]) for method, row in best.items())
    ]
    reference = "the chosen row" if (comparisons["against"] == "chosen").any() else "the best"
    sheet = difference_sheet(rows, f"{findings.metric_name} minus {reference}", findings.metric)
    note = "Filled points are significant."
    if comparisons["real"].isna().all():
        note = " ".join(comparisons["note"].head(1))
    elif findings.tuned_on:
        note = f"Lines are paired 95 % intervals. {note}"
    else:
        note = f"Lines are simultaneous 95 % intervals, which allow for picking the best. {note}"
    return sheet, f"Each method at {findings.size_rule}, minus {reference}. {note}"


def difference_sheet(rows: Sequence[tuple[str, str, Row | None]], title: str, metric: str) -> Sheet:
    """Each row has a label, a colour and a paired difference, which is None for the reference."""
    sheet = Sheet((3.6,), 0.3 + 0.26 * len(rows))
    (panel,) = sheet.panels
    for place, (_, colour, row) in enumerate(rows):
        if row is None:
            panel.plot(0, place, "|", color=BLACK, markersize=9, mew=2)
        elif row["difference"] is not None:
            panel.plot([row["difference_low"], row["difference_high"]], [place] * 2, color=colour)
            fill = colour if row["real"] else "white"
            panel.plot(row["difference"], place, "o", color=colour, mfc=fill, markersize=5.5)
    panel.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    panel.set(xlabel=title + ", points" * metric.endswith("_pct"), ylim=(len(rows) - 0.4, -0.6))
    panel.xaxis.set_major_locator(MaxNLocator(5, steps=(1, 2, 5, 10)))
    panel.spines.left.set_visible(False)
    panel.set_yticks(range(len(rows)), [printable(label) for label, _, _ in rows])
    panel.grid(False, axis="y")
    return sheet


def count_axis(panel: Axes, counts: pd.Series) -> None:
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
