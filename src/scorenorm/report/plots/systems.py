"""Plots that span an experiment's systems."""

from collections.abc import Sequence
from itertools import cycle

from scorenorm.report.findings import Findings, of_system
from scorenorm.report.frames import records
from scorenorm.report.plots.curves import Curve, det_sheet, dir_sheet, method_curve
from scorenorm.report.plots.rates import difference_sheet
from scorenorm.report.plots.style import BLACK, BLUE, COLOURS, DASHED, DASHES, SOLID
from scorenorm.report.plots.subject import Plot, Row, Subject
from scorenorm.report.words import method_at, system_name, with_unit

_MOST_SYSTEMS = 30


def answer(subjects: Sequence[Subject]) -> Plot:
    """`subjects` share their trials, and the recommended one is first."""
    first = subjects[0]
    curves = [method_curve(each, each.recommended) for each in subjects]
    raw = records(first.table("eer").query("method == 'none'").dropna(subset="eer_pct"))
    if raw and first.recommended["method"] != "none":
        curves.append(method_curve(first, raw[0]))
    caption = "The recommended method against no normalisation." if len(curves) > 1 else ""
    if len(first.findings.outline["runs"]) > 1:
        looks = cycle({"color": c, "linestyle": dash} for dash in DASHES for c in COLOURS)
        curves = [
            Curve(subject, row, f"{system_name(subject.run)}: {label}", look)
            for (subject, row, label, _), look in zip(curves, looks, strict=False)
        ]
        if len(curves) > len(subjects):
            curves[-1].look.update(color=BLACK, linestyle=DASHED)
        caption = "Each system with its chosen method."
    curves[0].look.update(linewidth=2.2, linestyle=SOLID)
    # Systems misidentify different tests, so their DET curves would cover different trials.
    by_rate = first.findings.success_rate and len(subjects) > 1
    sheet = dir_sheet(curves) if by_rate else det_sheet(curves)
    return sheet, f"{caption} {'Higher' if by_rate else 'Lower left'} is better.".strip()


def fixed_method(findings: Findings) -> str | None:
    """The recommended system's best method, not `none`, on which another variant differs."""
    rows = of_system(findings.tables["metrics"], findings.rivals[0]).query("method != 'none'")
    ranked = rows.sort_values(["recommended", "value"], ascending=[False, True])["method"]
    run = findings.rivals[0]
    return next((each for each in ranked if findings.against(run, each)["difference"].any()), None)


def differences(findings: Findings, method: str | None = None) -> Plot:
    """With each system at its chosen method, or all at one `method`."""
    run = findings.rivals[0]
    ranked = findings.against(run, method).sort_values("difference", key=abs, kind="stable")
    others = records(ranked.head(_MOST_SYSTEMS))
    metric = others[0]["metric"]

    def label(row: Row) -> str:
        value = with_unit(row["value"], metric)
        return f"{system_name(row)}: {findings.method_name(row)} ({value})"

    own = ("system", "variant", "method", "cohort_size", "value")
    best = {column: others[0][f"reference_{column}"] for column in own}
    rows = [(label(best), BLACK, None), *((label(row), BLUE, row) for row in others)]
    name = findings.systems_metric.abbreviation
    caption = (
        f"The {findings.systems_metric.name} of each system and variant with "
        f"{method_at(method) if method else 'its chosen method'}, minus that of the recommended "
        "one. Lines are paired 95 % intervals over speakers, where there are enough of them, and "
        "filled points are significant."
    )
    if len(ranked) > len(others):
        table = "variants.csv" if method else "systems.csv"
        caption += f" These are the closest {len(others)} of {len(ranked)}; {table} has all."
    return difference_sheet(rows, f"{name} minus the recommended system's", metric), caption
