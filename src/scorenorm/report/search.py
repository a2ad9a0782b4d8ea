"""What a search found: search.csv, its table on the page, and a sentence for the answer."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from scorenorm.metrics.search import interval_columns
from scorenorm.report.findings import Findings, of_run
from scorenorm.report.frames import records, table_frame
from scorenorm.report.markup import Table
from scorenorm.report.outline import RunOutline
from scorenorm.report.words import BLANK, SYNTHETIC, counted, method_at, system_name
from scorenorm.store.artifact import Artifact

HEADINGS = {
    "recall_pct": "Recall, %",
    "precision_pct": "Precision, %",
    "found_pct": "People found, %",
    "false_names_per_hour": "False names per hour",
    "named_strangers_pct": "Strangers' voices named, %",
}


def search_frame(measured: Sequence[Artifact]) -> pd.DataFrame:
    return table_frame("search", [row for run in measured for row in run.json("rows")]).round(10)


def search_table(findings: Findings) -> Table:
    rows = [row for run in findings.leaders for row in _chosen(findings, run)]
    cells = [
        [
            system_name(row),
            method_at(row["method"], row["cohort_size"], key=True),
            *(_with_interval(row, figure) for figure in HEADINGS),
        ]
        for row in rows
    ]
    caption = (
        f"Experiment {findings.name}: {_searched(rows[0]) if rows else 'no recordings'}. Each "
        f"method has {findings.size_rule}, as on single speakers' tests, and its threshold for "
        f"{100 * findings.outline['false_alarm_rate']:g} % false alarms. Recall and precision are "
        "by time. Brackets hold 95 % intervals, which resample speakers."
    )
    notes = [*{row["note"] for row in rows}, SYNTHETIC * findings.outline["synthetic"]]
    frame = pd.DataFrame(cells, columns=["System", "Method", *HEADINGS.values()])
    caption = " ".join(filter(None, [caption, *sorted(notes)]))
    return Table("Search of whole recordings", caption, frame, [False] * 2 + [True] * len(HEADINGS))


def search_sentences(findings: Findings, run: RunOutline) -> list[str]:
    """Of the recommended row; none in other tasks."""
    if "search" not in findings.tables:
        return []
    method = findings.recommendation(run)["method"]
    return [
        f"A search of {_searched(row)} rightly names {_with_interval(row, 'recall_pct', ' %')} of "
        f"the enrolled speakers' time, at a precision of "
        f"{_with_interval(row, 'precision_pct', ' %')}, with "
        f"{_with_interval(row, 'false_names_per_hour')} false names per hour."
        for row in _chosen(findings, run)
        if row["method"] == method
    ]


def _chosen(findings: Findings, run: RunOutline) -> list[dict[str, Any]]:
    sizes = findings.chosen_sizes(run).astype({"cohort_size": "Int64"})
    return records(of_run(findings.tables["search"], run).merge(sizes))


def _searched(row: dict[str, Any]) -> str:
    kind = "assembled programme" if row["assembled"] else "annotated recording"
    return f"{counted(row['recordings'], kind)} ({60 * row['hours']:,.0f} minutes)"


def _with_interval(row: dict[str, Any], figure: str, unit: str = "") -> str:
    low, high = (row[column] for column in interval_columns(figure))
    value = BLANK if row[figure] is None else f"{row[figure]:.1f}{unit}"
    return value if low is None else f"{value} ({low:.1f} to {high:.1f})"
