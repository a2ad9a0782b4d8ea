"""Tables that a paper could print: methods by experiments, all metrics, and paper B's two."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from scorenorm.norms.catalogue import COMBINING, UNNORMALISED
from scorenorm.report.findings import Findings, of_system
from scorenorm.report.frames import records
from scorenorm.report.markup import Table
from scorenorm.report.outline import RunOutline
from scorenorm.report.search import search_table
from scorenorm.report.words import (
    ADAPTATIONS,
    ATNORM_DISTANCE,
    BLANK,
    SYNTHETIC,
    heading,
    listed,
    method_at,
    number,
    span,
    system_name,
)


def methods_table(experiments: Sequence[Findings]) -> Table:
    runs = [(findings, run) for findings in experiments for run in findings.leaders]
    cells = pd.concat([_method_column(*each) for each in runs], axis=1).fillna(BLANK)
    methods = sorted(cells.index, key=_baselines_first)
    best = [findings.recommendation(run)["method"] for findings, run in runs]
    bold = {(methods.index(name), at) for at, name in enumerate(best, 1) if name in methods}
    tuned = [findings.name for findings in experiments if findings.tuned_on]
    caption = "Lower is better."
    if len(tuned) < len(experiments):
        caption += (
            " The cohort size in brackets is the best on the test trials, which is optimistic. "
            "Bold marks the best."
        )
    if any(findings.is_for_safety(run) for findings, run in runs):
        caption += " Where conditions are known, bold marks the recommended row, which is safer."
    if tuned:
        caption += f" In {listed(tuned)}, the sizes and the bold method are those of development."
    untested = [
        f"{system_name(run)} in {each.name}" for each, run in runs if each.ties(run) is None
    ]
    if len(untested) < len(runs):
        caption += (
            " † marks those that are not significantly worse, by paired 95 % intervals over "
            "speakers, simultaneous where the best was chosen on the same trials."
        )
    if untested:
        where = f" for {listed(untested)}" if len(untested) < len(runs) else ""
        caption += f" No difference could be tested{where}, so no ties are marked."
    if any(len(findings.leaders) < len(findings.outline["runs"]) for findings in experiments):
        caption += " A swept system is shown in its best variant."
    if "atnorm" in methods:
        caption += f" {ATNORM_DISTANCE}"
    name = partial(method_at, key=True, fusion=any(run["fusion"] for _, run in runs))
    cells = cells.loc[methods].rename(index=name).reset_index(names="Method")
    return _table("Methods by experiment", caption, cells, experiments)._replace(bold=bold)


def task_tables(findings: Findings) -> dict[str, Table]:
    """The metrics and the task's own tables by file name, where the experiment can fill them."""
    makers = {"metrics": _metrics_table, "enrolment": _enrolment_table, "tnorm": _tnorm_table}
    makers["search"] = search_table
    tables = {name: makers[name](findings) for name in ("metrics", *findings.task.tables)}
    return {name: table for name, table in tables.items() if len(table.cells)}


def _method_column(findings: Findings, run: RunOutline) -> pd.Series:
    ties, cells = findings.ties(run) or [], {}
    for row in records(findings.best_rows(run)):
        size = f" ({row['cohort_size']})" if row["cohort_size"] else ""
        dagger = " †" if row["method"] in ties else ""
        cells[row["method"]] = _over_repeats(row, findings.metric) + size + dagger
    metric = heading(findings.metric_name, findings.metric)
    lines = filter(None, [findings.labelled_name, run["system"], run["variant"], metric])
    return pd.Series(cells, name="\n".join(lines), dtype=object)


def _metrics_table(findings: Findings) -> Table:
    rows, outline = records(findings.tables["metrics"]), findings.outline
    cells = [
        [
            system_name(row),
            findings.method_name(row),
            number(row["eer_pct"]),
            span(row["eer_low_pct"], row["eer_high_pct"]),
            *(number(row[column], column) for column in ("min_dcf", "actual_dcf", "cllr")),
        ]
        for row in rows
    ]
    eer = heading(findings.task.eer_name, "eer_pct")
    columns = ["System", "Method", eer, "95 % interval", "minDCF", "Actual DCF", "Cllr"]
    caption = (
        f"Experiment {findings.name}, with each method at {findings.size_rule}. Costs are at a "
        f"target prior of {findings.prior}. The actual DCF and Cllr are of scores "
        "calibrated on held-out speakers. Bold marks each system's recommended method."
    )
    if not findings.tuned_on and any(map(findings.is_for_safety, outline["runs"])):
        caption += (
            " Where that is not the best, it does better at one threshold for all conditions."
        )
    if outline["repeats"] > 1:
        caption += f" Values are means of {outline['repeats']} repeats."
    if any(row["method"] == "atnorm" for row in rows):
        caption += f" {ATNORM_DISTANCE}"
    caption += f" {SYNTHETIC}" * outline["synthetic"]
    bold = {(place, 1) for place, row in enumerate(rows) if row["recommended"]}
    frame = pd.DataFrame(cells, columns=columns)
    return Table("Errors and costs", caption, frame, [at > 1 for at in range(len(columns))], bold)


def _enrolment_table(findings: Findings) -> Table:
    runs = findings.by_enrolment
    runs = runs.assign(eer=[_over_repeats(row, "eer_pct") for row in records(runs)])
    cells = runs.pivot(index="enrol_utterances", columns="adaptation", values="eer")
    cells = cells.filter(ADAPTATIONS).rename(index=str, columns=ADAPTATIONS).fillna(BLANK)
    caption = (
        f"Experiment {findings.name}, without normalisation. Where other settings are swept, a "
        "value is the best of them on the test trials, and so optimistic."
    )
    cells = cells.reset_index(names="Enrolment utterances")
    return _table("EER in % by adaptation and enrolment", caption, cells, [findings], names=0)


def _tnorm_table(findings: Findings) -> Table:
    rows = []
    for run in (run for run in findings.leaders if run["adaptation"]):
        # Sizes rise, so each method keeps its largest, as in the paper.
        largest = {row["method"]: row for row in records(of_system(findings.means, run))}
        methods = [name for name in ("tnorm", "tnorm_phone", "tnorm_state") if name in largest]
        for method in ["none", *methods] if methods and "none" in largest else []:
            row, cells = largest[method], []
            for column in ("eer_pct", "fr_at_fa1_pct"):
                value, raw = row[column], largest["none"][column]
                has_gain = method != "none" and value is not None and raw
                gain = f"{100 * (1 - value / raw):+z.1f}" if has_gain else BLANK
                cells += [_over_repeats(row, column), gain]
            rows.append([system_name(run), method_at(method, row["cohort_size"], key=True), *cells])
    columns = ["System", "Method", "EER, %", "Rel. gain, %", "FR at 1 % FA, %", "Rel. gain, %"]
    caption = (
        f"Experiment {findings.name}, with the largest cohort. FR is false rejection and FA false "
        "acceptance. A gain is relative to raw scores, and may not be significant: see the claims."
    )
    cells = pd.DataFrame(rows, columns=columns)
    return _table("T-norm by level", caption, cells, [findings], names=2)


def _over_repeats(row: Mapping[str, Any], column: str) -> str:
    spread = row[f"{column}_std"]
    return number(row[column], column) + (f" ± {number(spread, column)}" if spread else "")


def _table(
    title: str, caption: str, cells: pd.DataFrame, experiments: Sequence[Findings], names: int = 1
) -> Table:
    """The first `names` columns hold names, and the others numbers."""
    if any(findings.outline["repeats"] > 1 for findings in experiments):
        caption += " With repeats, a value is their mean ± standard deviation."
    if all(findings.outline["synthetic"] for findings in experiments):
        caption += f" {SYNTHETIC}"
    return Table(title, caption, cells, [at >= names for at in range(cells.shape[1])])


def _baselines_first(method: str) -> tuple[bool, bool, str]:
    return method not in UNNORMALISED, method in COMBINING, method
