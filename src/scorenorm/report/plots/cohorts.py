"""What the choice of a cohort does to each method."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from scorenorm.report.findings import Findings, of_run, of_system
from scorenorm.report.frames import records
from scorenorm.report.outline import RunOutline
from scorenorm.report.plots.rates import count_axis
from scorenorm.report.plots.sheet import Sheet, named
from scorenorm.report.plots.style import Palette
from scorenorm.report.plots.subject import Plot
from scorenorm.report.words import heading, method_at, number, span

# The keys that draw a part of the cohort, and the column of metrics.csv that counts it.
_COUNTS = {"cohort_people": "cohort_speakers", "cohort_sample": "cohort_members"}


class Growth(NamedTuple):
    """Variants of a system that differ only in how much of the cohort they draw."""

    system: str
    variant: str  # the settings that they share
    column: str  # of metrics.csv, which counts it


def growths(findings: Findings) -> dict[Growth, list[RunOutline]]:
    found = defaultdict(list)
    for run in findings.outline["runs"]:
        for key, count in _COUNTS.items():
            rest, swept = re.subn(rf"(^| ){key}=\w+", "", run["variant"])
            if swept and len(of_system(findings.tables["metrics"], run)):
                found[Growth(run["system"], rest.strip(), count)].append(run)
    return {growth: runs for growth, runs in found.items() if len(runs) > 1}


def error_by_cohort(findings: Findings, runs: Sequence[RunOutline], count: str) -> Plot:
    metric, sheet = findings.metric, Sheet()
    (panel,) = sheet.panels
    table = pd.concat([_best_sizes(findings, run) for run in runs])
    table = table.dropna(subset=count).astype({count: int})
    palette = Palette(findings.tables["eer"]["method"])
    for method, rows in table.sort_values(count).groupby("method", sort=False):
        look = palette.line(method) | palette.point(method)
        panel.plot(rows[count], rows["value"], **look, **named(method_at(method)))
        panel.vlines(rows[count], rows["min"], rows["max"], color=look["color"], linewidth=0.8)
    count_axis(panel, table[count])
    noun = count.removeprefix("cohort_")
    panel.set(
        xlabel=f"{noun.capitalize()} in the cohort", ylabel=heading(findings.metric_name, metric)
    )
    caption = f"Each method at {findings.size_rule if findings.tuned_on else 'its best K'}."
    if (repeats := findings.outline["repeats"]) > 1:
        caption += f" Points are means of {repeats} repeats, and bars span them."
    return sheet, f"{caption} {_last_step(findings, runs, table, count)}".strip()


def _best_sizes(findings: Findings, run: RunOutline) -> pd.DataFrame:
    """As variants.csv has them: a size that is recommended for safety would hide the trend."""
    keys, eer = ["method", "cohort_size"], of_system(findings.tables["eer"], run)
    if findings.tuned_on:
        tuned = of_run(findings.tables["best"], run)
        sizes = tuned["held_out_cohort_size"].fillna(tuned["cohort_size"])
        eer = eer.merge(tuned[["method"]].assign(cohort_size=sizes))
    by_row = eer.groupby(keys, dropna=False)[findings.metric]
    rows = by_row.agg(value="mean", min="min", max="max", count="count").reset_index()
    rows = rows[rows["count"] == findings.outline["repeats"]].sort_values("value", kind="stable")
    own = of_system(findings.tables["metrics"], run)
    return own[["system", "variant", "method", *_COUNTS.values()]].merge(
        rows.drop_duplicates("method")
    )


def _last_step(
    findings: Findings, runs: Sequence[RunOutline], table: pd.DataFrame, count: str
) -> str:
    """What the largest cohort gains over the next, for the method that does best with it."""
    uses_cohort = table.groupby("method")["value"].transform("nunique") > 1
    largest = table[(table[count] == table[count].max()) & uses_cohort]
    if not len(largest):
        return ""
    best, *_ = records(largest.sort_values("value"))
    run = next(each for each in runs if each["variant"] == best["variant"])
    counted = table[(table["method"] == best["method"]) & (table[count] < best[count])]
    smaller = findings.against(run, best["method"]).merge(counted[["system", "variant", count]])
    for row in records(smaller.nlargest(1, count)):
        unit, name = row["metric"], findings.systems_metric.abbreviation
        change = number(-row["difference"], unit) + " points" * unit.endswith("_pct")
        if row["real"] is not None:
            interval = span(-row["difference_high"], -row["difference_low"], unit)
            verdict = "significant" if row["real"] else "not significant"
            change += f" (paired interval {interval}), which is {verdict}"
        return (
            f"From {row[count]:,} to {best[count]:,} {count.removeprefix('cohort_')}, the {name} "
            f"of {method_at(best['method'])} changes by {change}."
        )
    return ""
