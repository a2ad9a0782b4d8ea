"""Tables that a paper could print: methods by experiments, and paper B's two."""

from collections.abc import Sequence
from statistics import stdev

from scorenorm.evaluation.tables import EerRow
from scorenorm.report.findings import Findings, RunOutline, mean
from scorenorm.report.markup import Cell, Column, Table
from scorenorm.report.words import (
    ADAPTATIONS,
    BLANK,
    SYNTHETIC,
    heading,
    method_at,
    number,
    system_name,
)


def methods_table(experiments: Sequence[Findings]) -> Table:
    runs = [(findings, run) for findings in experiments for run in findings.leaders]
    columns = [Column("Method", numeric=False)]
    cells = []
    for findings, run in runs:
        name = findings.name + (" (synthetic)" if findings.outline["synthetic"] else "")
        metric = heading(findings.metric_name, findings.metric)
        columns.append(
            Column("\n".join(filter(None, [name, run["system"], run["variant"], metric])))
        )
        cells.append(_method_cells(findings, run))
    methods = sorted({method for column in cells for method in column}, key=_baselines_first)
    rows = [[Cell(name), *(column.get(name, Cell(BLANK)) for column in cells)] for name in methods]
    caption = (
        "Lower is better. The cohort size in brackets is the best on the test trials, which "
        "flatters a method. Bold marks the best; † marks those not shown to be worse, by paired "
        "simultaneous 95 % intervals over speakers."
    )
    if any(len(findings.leaders) < len(findings.outline["runs"]) for findings in experiments):
        caption += " A swept system is shown in its best variant."
    return Table("Methods by experiment", _qualified(caption, *experiments), columns, rows)


def prompted_tables(findings: Findings) -> dict[str, Table]:
    """Paper B's Tables 1 and 2 by file name, where the experiment can fill them."""
    if findings.outline["task"] != "prompted":
        return {}
    tables = {"enrolment": _enrolment_table(findings), "tnorm": _tnorm_table(findings)}
    return {name: table for name, table in tables.items() if table.rows}


def _method_cells(findings: Findings, run: RunOutline) -> dict[str, Cell]:
    advice, cells = findings.recommendation(run), {}
    for method, rows in findings.best_rows(run).items():
        text, value, _ = _over_repeats(rows, findings.metric)
        if rows[0]["cohort_size"] is not None:
            text += f" ({rows[0]['cohort_size']})"
        text += " †" if method in advice["ties"] else ""
        cells[method] = Cell(text, value, method == advice["method"])
    return cells


def _enrolment_table(findings: Findings) -> Table:
    runs = findings.by_enrolment
    adaptations = [name for name in ADAPTATIONS if any(name == used for used, _ in runs)]

    def cell(adaptation: str, utterances: int) -> Cell:
        run = runs.get((adaptation, utterances))
        return _over_repeats(findings.by_row(run)["none", None] if run else [], "eer_pct")

    rows = [
        [Cell(str(utterances), utterances), *(cell(name, utterances) for name in adaptations)]
        for utterances in sorted({utterances for _, utterances in runs})
    ]
    columns = [Column("Enrolment utterances"), *(Column(ADAPTATIONS[a]) for a in adaptations)]
    caption = (
        f"Experiment {findings.name}, without normalisation. Where other settings are swept, a "
        "figure is the best of them on the test trials, and so optimistic."
    )
    return Table(
        "EER (%) by adaptation and enrolment", _qualified(caption, findings), columns, rows
    )


def _tnorm_table(findings: Findings) -> Table:
    rows = []
    for run in findings.leaders:
        # Sizes rise, so each method keeps its largest, as in the paper.
        largest = {method: repeats for (method, _), repeats in findings.by_row(run).items()}
        methods = [name for name in ("tnorm", "tnorm_phone", "tnorm_state") if name in largest]
        for method in ["none", *methods] if methods and "none" in largest else []:
            row = [
                Cell(system_name(run)),
                Cell(method_at(method, largest[method][0]["cohort_size"])),
            ]
            for column in ("eer_pct", "fr_at_fa1_pct"):
                cell, base = _over_repeats(largest[method], column), mean(largest["none"], column)
                row += [cell, _gain(cell.value, None if method == "none" else base)]
            rows.append(row)
    columns = [Column("System", numeric=False), Column("Method", numeric=False)]
    columns += map(Column, ["EER (%)", "Rel. gain (%)", "FR at 1 % FA (%)", "Rel. gain (%)"])
    caption = (
        f"Experiment {findings.name}, with the largest cohort. FR is false rejection and FA false "
        "acceptance. A gain is relative to none, and may lie within the noise: see the claims."
    )
    return Table("T-norm by level", _qualified(caption, findings), columns, rows)


def _gain(value: float | None, baseline: float | None) -> Cell:
    if value is None or not baseline:
        return Cell(BLANK)
    gain = 100 * (1 - value / baseline)
    return Cell(f"{gain:+z.1f}", gain)


def _over_repeats(rows: Sequence[EerRow], column: str) -> Cell:
    values = [value for row in rows if isinstance(value := row.get(column), int | float)]
    spread = f" ± {number(stdev(values), column)}" if len(set(values)) > 1 else ""
    return Cell(number(mean(rows, column), column) + spread, mean(rows, column))


def _qualified(caption: str, *experiments: Findings) -> str:
    if any(findings.outline["repeats"] > 1 for findings in experiments):
        caption += " With repeats, a figure is their mean ± standard deviation."
    if all(findings.outline["synthetic"] for findings in experiments):
        caption += f" {SYNTHETIC}"
    return caption


def _baselines_first(method: str) -> tuple[bool, bool, str]:
    return not method.startswith("none"), method == "fused", method
