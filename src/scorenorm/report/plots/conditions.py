"""The recommended method's errors in every pair of conditions."""

import pandas as pd
from matplotlib.axes import Axes

from scorenorm.evaluation.pairs import CLEAN
from scorenorm.evaluation.safety import TOLERATED
from scorenorm.report.plots.sheet import Sheet, seaborn, shortened
from scorenorm.report.plots.subject import Plot, Subject

_MOST_NUMBERED = 8  # conditions a side


def rated_pairs(subject: Subject) -> pd.DataFrame:
    """The recommended method's rows of conditions.csv; none if no pair has a false-alarm rate."""
    rows = subject.table("conditions")
    rows = rows[rows["method"] == subject.recommended.get("method")]
    return rows if rows["actual_fa_pct"].notna().any() else rows[:0]


def errors_by_pair(subject: Subject) -> Plot:
    rows = rated_pairs(subject)
    first, tolerated = rows.iloc[0], 100 * TOLERATED * subject.findings.outline["false_alarm_rate"]
    maps = {"actual_fa_pct": "False alarms, %", "actual_fr_pct": "Misses, %"}
    if raised := first["threshold"] > first["unraised_threshold"]:
        maps = {"unraised_fa_pct": "False alarms unraised, %"} | maps
    enrolments, tests = (
        sorted(set(rows[side]), key=lambda name: (name != CLEAN, name))
        for side in ("enrol_condition", "test_condition")
    )
    numbered = max(len(enrolments), len(tests)) <= _MOST_NUMBERED
    cell = 0.42 if numbered else max(0.09, 3 / max(len(enrolments), len(tests)))
    sheet = Sheet([max(cell * len(tests), 1.8)] * len(maps), cell * len(enrolments), gap=0.25)
    for panel, (column, title) in zip(sheet.panels, maps.items(), strict=True):
        grid = rows.pivot(index="enrol_condition", columns="test_condition", values=column)
        grid = grid.loc[enrolments, tests].rename(index=shortened, columns=shortened)
        colours = {"cmap": "mako_r", "vmax": 100}
        if "_fa_" in column:  # white at the tolerated rate
            colours = {"cmap": "vlag", "vmax": 2 * tolerated}
        _heat_map(panel, grid, colours, numbered=numbered, first=panel is sheet.panels[0])
        panel.set_title(title)
    caption = (
        f"{subject.name(first)} at its one threshold, on held-out "
        f"speakers. False alarms are blue under {tolerated:g} % and red above. An empty cell has "
        "too few trials, or none."
    )
    if raised:
        caption += " On the left is the threshold of the pooled trials, before it was raised."
    return sheet, f"{caption} conditions.csv has every method, with intervals."


def _heat_map(
    panel: Axes, grid: pd.DataFrame, colours: dict[str, object], *, numbered: bool, first: bool
) -> None:
    """Colour bars stand in for the numbers where those would not fit."""
    bar = None if numbered else panel.inset_axes((0.6, 1 + 1 / len(grid), 0.4, 0.025))
    seaborn().heatmap(
        grid,
        annot=numbered,
        fmt=".1f",
        annot_kws={"size": 8},
        vmin=0,
        linewidths=0.5 * numbered,
        xticklabels=True,
        yticklabels=first,
        ax=panel,
        cbar=not numbered,
        cbar_ax=bar,
        cbar_kws={"orientation": "horizontal", "ticklocation": "top"},
        **colours,
    )
    panel.set(xlabel="Test", ylabel="Enrolment" if first else "", facecolor="#dddddd")
    panel.tick_params(labelsize=8.8 if numbered else 6)
    panel.tick_params("x", labelrotation=90)
    panel.tick_params("y", labelrotation=0)
    panel.grid(False)
