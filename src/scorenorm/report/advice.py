"""The recommendation in plain words, for the page and for the terminal."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from scorenorm.evaluation.tables import Recommendation
from scorenorm.report.findings import Findings, RunOutline, mean, of_run, of_system, rank
from scorenorm.report.words import (
    listed,
    method_at,
    number,
    span,
    system_name,
    with_unit,
)


class Advice(NamedTuple):
    system: str
    headline: str
    certain: bool  # the gain over raw scores is real
    sentences: list[str]


def advise(findings: Findings, run: RunOutline) -> Advice:
    best = findings.recommendation(run)
    method, metric = best["method"], best["metric"]
    if method is None:
        return Advice(system_name(run), "No method has a figure", False, [best["note"]])
    figure = f"The {findings.metric_name} is {with_unit(best['value'], metric)}"
    if best["low"] is not None:
        figure += f" (95 % interval {span(best['low'], best['high'], metric)})"
    if best["repeats"] > 1:
        figure += f", the mean of {best['repeats']} repeats"
    rivals = findings.best_rows(run).keys() - {"none"}
    sentences = [f"{figure}.", _gain(best), _alone(findings, run), _ties(best) if rivals else ""]
    if method == "fused":
        sentences.insert(0, _fused(findings, run))
    sizes = [k for name, k in findings.by_row(run) if name == method and k is not None]
    if len(sizes) > 1:
        sentences.append(_sizes(best, sizes))
    if (osie := mean(of_system(findings.tables["eer"], run), "osie_pct")) is not None:
        sentences.append(
            f"Whatever the method, {number(osie)} % of enrolled speakers' tests go to the wrong "
            "speaker (OSIE)."
        )
    sentences.append(best["note"])
    headline = _headline(best) if rivals else "Only raw scores were evaluated"
    return Advice(system_name(run), headline, bool(best["real"]), [*filter(None, sentences)])


def summary(experiments: Sequence[Findings]) -> str:
    """Aligned lines with the best method of each featured run."""
    rows = [["experiment", "system", "best method", "error", "95 % interval", "none", "ties with"]]
    for findings in experiments:
        name = findings.name + (" (synthetic)" if findings.outline["synthetic"] else "")
        for run in findings.featured:
            best, metric = findings.recommendation(run), findings.metric
            cells = (
                name,
                system_name(run),
                method_at(best["method"] or "", best["cohort_size"]),
                f"{findings.metric_name} {with_unit(best['value'], metric)}",
                span(best["low"], best["high"], metric),
                with_unit(best["baseline_value"], metric),
                ", ".join(best["ties"]),
            )
            rows.append([cell if cell.isprintable() else repr(cell) for cell in cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _headline(best: Recommendation) -> str:
    choice = method_at(best["method"] or "", best["cohort_size"])
    if best["method"] == "none":
        return "Keep the raw scores: no method does better here"
    if best["real"]:
        return f"Use {choice}"
    if best["real"] is None:
        return f"{choice} does best, but its gain could not be tested"
    return f"{choice} does best, but is not shown to beat raw scores"


def _fused(findings: Findings, run: RunOutline) -> str:
    singles = [rows for method, rows in findings.best_rows(run).items() if method != "fused"]
    best = min(singles, key=lambda rows: rank(mean(rows, findings.metric)))
    name = method_at(best[0]["method"], best[0]["cohort_size"])
    return (
        "fused is a logistic regression over the other methods, which needs labelled trials of "
        f"other speakers. The best single one is {name}, with "
        f"{with_unit(mean(best, findings.metric), findings.metric)}."
    )


def _gain(best: Recommendation) -> str:
    metric = best["metric"]
    if best["method"] == "none" or best["gain"] is None:
        return ""
    details = []
    if best["gain_low"] is not None:
        details.append(f"interval {span(best['gain_low'], best['gain_high'], metric)}")
    if best["relative_gain_pct"] is not None:
        details.append(f"{best['relative_gain_pct']:.0f} % relative")
    gain = number(best["gain"], metric) + (" points" if metric.endswith("_pct") else "")
    bracket = f" ({'; '.join(details)})" if details else ""
    ending = {True: ", which is real", False: ", which may be chance", None: ""}[best["real"]]
    baseline = with_unit(best["baseline_value"], metric)
    return f"Raw scores give {baseline}, so the gain is {gain}{bracket}{ending}."


def _alone(findings: Findings, run: RunOutline) -> str:
    """Explains a gain that comparisons.csv calls real, and the recommendation does not."""
    best = findings.recommendation(run)
    wanted = best["method"], best["cohort_size"], "none"
    if best["real"] is False and best["repeats"] == 1:
        for row in of_run(findings.tables["comparisons"], run):
            if (row["method"], row["cohort_size"], row["against"]) == wanted and row["real"]:
                return (
                    "The gain would count as real had this choice been made beforehand, but it is "
                    f"the best of {len(findings.by_row(run))} that were tried."
                )
    return ""


def _ties(best: Recommendation) -> str:
    if best["ties"]:
        return f"It ties with {listed(best['ties'])}: not shown to be worse on these speakers."
    return "Every other method is really worse." if best["real"] is not None else ""


def _sizes(best: Recommendation, sizes: list[int]) -> str:
    sentences = []
    if len(best["tied_sizes"]) > 1:
        stretches = []
        for tied, group in groupby(sorted(sizes), key=best["tied_sizes"].__contains__):
            words = [str(size) for size in group] if tied else []
            stretches += [f"{words[0]} to {words[-1]}"] if len(words) > 2 else words
        sentences.append(f"Of the sizes tried, K = {listed(stretches)} tie with the best.")
    if best["cohort_size"] == max(sizes):
        sentences.append("The best K is the largest tried.")
    if best["held_out_value"] is not None:
        honest = with_unit(best["held_out_value"], best["metric"])
        sentences.append(f"With K chosen on other speakers, expect {honest}.")
    return " ".join(sentences)
