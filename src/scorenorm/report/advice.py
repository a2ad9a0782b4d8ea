"""The recommendation in plain words, for the page and for the terminal."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from scorenorm.report.findings import Findings, RunOutline, of_run, of_system
from scorenorm.report.frames import records
from scorenorm.report.words import listed, method_at, number, span, system_name, with_unit

Recommendation = dict[str, Any]  # a row of recommendation.csv


class Advice(NamedTuple):
    system: str
    headline: str
    significant: bool  # the gain over raw scores
    sentences: list[str]


def advise(findings: Findings, run: RunOutline) -> Advice:
    best = findings.recommendation(run)
    method, metric = best["method"], best["metric"]
    if method is None:
        return Advice(system_name(run), "No method can be recommended", False, [best["note"]])
    result = f"The {findings.metric_name} is {with_unit(best['value'], metric)}"
    if best["low"] is not None:
        result += f" (95 % interval {span(best['low'], best['high'], metric)})"
    if best["repeats"] > 1:
        result += f", the mean of {best['repeats']} repeats"
    rows, ranked = of_system(findings.means, run), findings.best_rows(run)
    rivals = (ranked["method"] != "none").any()
    sentences = [f"{result}.", _held_out(best), _threshold(best), _gain(best)]
    sentences += [_alone(findings, run), _ties(best) if rivals else ""]
    if method == "fused":
        single = records(ranked.query("method != 'fused'"))[0]
        sentences.insert(0, _fused(single, metric))
    sizes = rows["cohort_size"][rows["method"] == method].dropna().tolist()
    if len(sizes) > 1:
        sentences.append(_sizes(best, sizes))
    if rows["osie_pct"].notna().any():
        sentences.append(
            f"Whatever the method, {number(rows['osie_pct'].mean())} % of enrolled speakers' tests "
            "go to the wrong speaker (OSIE)."
        )
    sentences.append(best["note"])
    headline = _headline(best) if rivals else "Only raw scores were evaluated"
    return Advice(system_name(run), headline, bool(best["real"]), [*filter(None, sentences)])


def summary(experiments: Sequence[Findings]) -> str:
    """Aligned lines with the best method of each featured run."""
    rows = [["experiment", "system", "best method", "error", "95 % interval", "none", "ties with"]]
    for findings in experiments:
        for run in findings.featured:
            best, metric = findings.recommendation(run), findings.metric
            cells = (
                findings.labelled_name,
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
    return f"{choice} does best, but not significantly better than raw scores"


def _fused(single: dict[str, Any], metric: str) -> str:
    return (
        "fused is a logistic regression over the other methods, which needs labelled trials of "
        "held-out speakers. The best single method is "
        f"{method_at(single['method'], single['cohort_size'])}, with "
        f"{with_unit(single[metric], metric)}."
    )


def _with_interval(best: Recommendation, value: str, low: str, unit: str) -> str:
    text = with_unit(best[value], unit)
    if best[low] is None:
        return text
    return f"{text} ({span(best[low], best[low.replace('low', 'high')], unit)})"


def _held_out(best: Recommendation) -> str:
    if best["held_out_value"] is None:
        return ""
    expected = _with_interval(best, "held_out_value", "held_out_low", best["metric"])
    return f"On held-out speakers, who chose neither the method nor K, expect {expected}."


def _threshold(best: Recommendation) -> str:
    sentences = []
    if best["threshold"] is not None:
        choice = method_at(best["method"], best["cohort_size"])
        sentences.append(
            f"For {best['wanted_fa_pct']:g} % false alarms with {choice}, accept scores from "
            f"{best['threshold']:.6g}."
        )
    if best["actual_fa_pct"] is not None:
        false_alarms, misses = (
            _with_interval(best, f"actual_{kind}_pct", f"actual_{kind}_low_pct", "actual_fa_pct")
            for kind in ("fa", "fr")
        )
        sentences.append(f"Expect false alarms of {false_alarms} and misses of {misses}.")
    return " ".join(filter(None, [*sentences, best["threshold_note"]]))


def _gain(best: Recommendation) -> str:
    metric = best["metric"]
    if best["method"] == "none" or best["gain"] is None:
        return ""
    details = []
    if best["gain_low"] is not None:
        details.append(f"simultaneous interval {span(best['gain_low'], best['gain_high'], metric)}")
    if best["relative_gain_pct"] is not None:
        details.append(f"{best['relative_gain_pct']:.0f} % relative")
    gain = number(best["gain"], metric) + (" points" if metric.endswith("_pct") else "")
    bracket = f" ({'; '.join(details)})" if details else ""
    ending = {True: ", which is significant", False: ", which is not significant", None: ""}
    baseline = with_unit(best["baseline_value"], metric)
    return f"Raw scores give {baseline}, so the gain is {gain}{bracket}{ending[best['real']]}."


def _alone(findings: Findings, run: RunOutline) -> str:
    """Explains a gain that is significant in comparisons.csv but not in the recommendation."""
    best = findings.recommendation(run)
    compared = records(of_run(findings.tables["comparisons"], run).query("against == 'none'"))
    rows = {(row["method"], row["cohort_size"]) for row in compared if row["real"]}
    chosen = best["method"], best["cohort_size"]
    if best["real"] is False and best["repeats"] == 1 and chosen in rows:
        return (
            "The gain would be significant had this choice been made beforehand, but it is "
            f"the best of {len(of_system(findings.means, run))} that were tried."
        )
    return ""


def _ties(best: Recommendation) -> str:
    if best["ties"]:
        return f"It ties with {listed(best['ties'])}: the difference is not significant."
    return "Every other method is significantly worse." if best["real"] is not None else ""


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
    return " ".join(sentences)
