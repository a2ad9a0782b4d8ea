"""Plots of the conclusion's tables: errors by cohort size and watchlist size, and paired gains."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from scorenorm.arrays import Vector
from scorenorm.report.findings import of_run
from scorenorm.report.plots.sheet import Sheet, named
from scorenorm.report.plots.style import BLACK, GREY
from scorenorm.report.plots.subject import Drawn, Subject
from scorenorm.report.words import method_at

Records = Sequence[Mapping[str, Any]]
_MOST_MARKED = 15  # points on a line
_MOST_BANDS = 2  # more would blur into one


def eer_by_size(subject: Subject) -> Drawn:
    sheet = Sheet((3.5, 0.7), gap=0.12)
    panel, aside = sheet.panels
    aside.sharey(panel)
    by_method, unsized = _by_method(subject.rows), 0
    for method in subject.best:
        rows = by_method[method]
        line, point = subject.palette.line(method), subject.palette.point(method)
        sizes, eer, low, high = _columns(
            rows, "cohort_size", "eer_pct", "eer_low_pct", "eer_high_pct"
        )
        if rows[0]["cohort_size"] is None:
            panel.axhline(eer[0], **(line | point), linewidth=0.9, markevery=[], **named(method))
            aside.vlines(unsized, low, high, color=point["color"])
            aside.plot(unsized, eer, **point)
            unsized += 1
        else:
            every = 1 if len(rows) <= _MOST_MARKED else 1 / _MOST_MARKED  # a share of the panel
            panel.plot(sizes, eer, **(line | point), markevery=every, zorder=3, **named(method))
            if len(panel.collections) < _MOST_BANDS:
                panel.fill_between(sizes, low, high, color=point["color"], alpha=0.15, linewidth=0)
    sizes, low, eer = _columns(subject.rows, "cohort_size", "eer_low_pct", "eer_pct")
    _count_axis(panel, sizes)
    _rate_axis(panel, eer, np.fmin(low, eer))
    panel.set(xlabel="Cohort size K", ylabel=f"{subject.findings.eer_name} (%)")
    aside.set(xlim=(-0.8, max(unsized, 1) - 0.2), xticks=[], xlabel="No K", visible=unsized > 0)
    aside.spines.left.set_visible(False)
    aside.tick_params(left=False, labelleft=False)
    sheet.legend(panel)
    caption = (
        "A level line is a method without a cohort size. Bars, and bands for the two best curves, "
        "are 95 % intervals over speakers, where there are enough of them. Methods share their "
        "speakers, so an overlap does not mean a tie: see the paired differences."
    )
    return Drawn(sheet, caption)


def error_by_enrolled(subject: Subject) -> Drawn:
    sheet = Sheet((2.3, 2.3), 2.6)
    first, second = sheet.panels
    records = of_run(subject.findings.tables["watchlist"], subject.run)
    by_method = _by_method(sorted(records, key=lambda record: record["enrolled"]))
    for method, rows in by_method.items():
        enrolled, osie, eer = _columns(rows, "enrolled", "osie_pct", "eer_pct")
        look = subject.palette.line(method) | subject.palette.point(method)
        second.plot(enrolled, eer, **look, **named(method))
    first.plot(enrolled, osie, color=BLACK, marker="o")
    first.set(title="Wrong winner", ylabel="OSIE (%)", ylim=(0, None))
    second.set(title="Known or unknown", ylabel="OSI-EER (%)", ylim=(0, None))
    for panel in sheet.panels:
        _count_axis(panel, enrolled)
        panel.set_xlabel("Enrolled speakers")
    sheet.legend(second)
    caption = (
        "Both stages on shorter watchlists, drawn from the same scores. The first stage is the "
        "same for every method. Methods that need an outside cohort are not shown."
    )
    return Drawn(sheet, caption)


def paired_differences(subject: Subject) -> Drawn:
    findings, best = subject.findings, subject.best
    sheet = Sheet((2.3, 2.3), 0.3 + 0.26 * len(best), gap=0.35)
    panels = dict(zip(("none", "best"), sheet.panels, strict=True))
    places = {(method, row["cohort_size"]): at for at, (method, row) in enumerate(best.items())}
    comparisons = of_run(findings.tables["comparisons"], subject.run)
    for comparison in comparisons:
        place = places.get((comparison["method"], comparison["cohort_size"]))
        if place is not None:
            panel, point = (
                panels[comparison["against"]],
                subject.palette.point(comparison["method"]),
            )
            at, low, high = _columns(
                [comparison], "difference", "difference_low", "difference_high"
            )
            panel.hlines(place, low, high, color=point["color"])
            fill = point["color"] if comparison["real"] else "white"
            panel.plot(at, place, "o", color=point["color"], markerfacecolor=fill, markersize=5.5)
    for against, method in {c["against"]: c["reference_method"] for c in comparisons}.items():
        if method in best:  # `none` is a reference even when it is not among the methods
            panels[against].plot(0, list(best).index(method), "|", color=BLACK, markersize=9, mew=2)
    titles = "Against none (each alone)", "Against the best (simultaneous)"
    unit = " (points)" if findings.metric.endswith("_pct") else ""
    for panel, title in zip(sheet.panels, titles, strict=True):
        panel.axvline(0, color=GREY, linewidth=0.8, zorder=1)
        panel.set(title=title, ylim=(len(best) - 0.4, -0.6), yticks=[])
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5, 10)))
        panel.spines.left.set_visible(False)
    sheet.panels[0].set_yticks(range(len(places)), [method_at(*row) for row in places])
    sheet.panels[0].tick_params(left=False)
    sheet.panels[0].grid(False, axis="y")
    label = f"Difference in {findings.metric_name}{unit}; left is better"
    sheet.figure.supxlabel(label, y=-0.45 / sheet.figure.get_figheight(), size="medium")
    caption = (
        "Each method at its best cohort size, less the reference, with a paired 95 % interval. A "
        "filled point's interval excludes zero. The intervals on the left suit a method chosen "
        "beforehand; those on the right allow for picking the best of many rows."
    )
    if all(comparison["real"] is None for comparison in comparisons):
        caption = (
            f"Each method at its best cohort size, less the reference. {comparisons[0]['note']}"
        )
    return Drawn(sheet, caption)


def _by_method(records: Iterable[Mapping[str, Any]]) -> dict[str, Records]:
    found = defaultdict(list)
    for record in records:
        found[record["method"]].append(record)
    return dict(found)


def _columns(records: Records, *names: str) -> list[Vector]:
    """Blanks become NaN, which Matplotlib leaves undrawn."""
    return [np.array([record[name] for record in records], dtype=float) for name in names]


def _count_axis(panel: Axes, counts: Vector) -> None:
    ratio = np.nanmax(counts) / np.nanmin(counts)
    if ratio >= 20:
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if ratio < 500 else (1,)))
        panel.xaxis.set_minor_locator(NullLocator())
        panel.xaxis.set_major_formatter("{x:,.0f}")
    else:
        panel.xaxis.set_major_locator(MaxNLocator(7, steps=(1, 2, 5, 10), integer=True))


def _rate_axis(panel: Axes, rates: Vector, lower_bounds: Vector) -> None:
    """Logarithmic where one poor method would otherwise flatten all the others."""
    if np.nanmin(lower_bounds) > 0 and np.nanmax(rates) > 4 * np.nanmin(rates):
        panel.set_yscale("log")
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
        panel.yaxis.set_minor_locator(NullLocator())
        panel.yaxis.set_major_formatter("{x:g}")
    elif np.nanmax(rates) == 0:
        panel.set_ylim(-0.05, 1)
