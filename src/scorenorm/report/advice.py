"""The recommendation in plain words, for the page and for the terminal."""

import shlex
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from scorenorm.norms.catalogue import COMBINING
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.report.findings import Findings, of_run, of_system
from scorenorm.report.frames import records
from scorenorm.report.outline import RunOutline
from scorenorm.report.safety import (
    is_raised,
    passed_over,
    rejects_most,
    safe_ties,
    safety_sentences,
)
from scorenorm.report.search import search_sentences
from scorenorm.report.words import listed, method_at, number, span, system_name, with_unit

Recommendation = dict[str, Any]  # a row of recommendation.csv
_LOGIN_TRIALS = (
    *("right_voice_right_text", "right_voice_wrong_text"),
    *("right_voice_wrong_word", "wrong_voice_right_text"),
)


class Advice(NamedTuple):
    system: str
    headline: str
    method: str | None  # its key
    significant: bool  # the gain over raw scores
    sentences: list[str]  # for the first screen
    details: list[str]


def advise(findings: Findings, run: RunOutline, *, overall: bool = False) -> Advice:
    """With `overall`, the run was chosen among the systems, and the advice covers that choice."""
    best, system = findings.recommendation(run), system_name(run)
    method, metric = best["method"], best["metric"]
    if method is None:
        return Advice(system, "No method can be recommended", None, False, [best["note"]], [])
    result = f"The {findings.metric_name} is {_with_interval(best, 'value', 'low', metric)}"
    if best["repeats"] > 1:
        result += f", the mean of {best['repeats']} repeats"
    choices = records(of_system(findings.tables["overall"], run).query("candidates > 1"))
    overall = overall and bool(choices)
    expected = _held_out(findings, choices[0] if overall else best)
    raw = "unnormalised scores" if run["fusion"] else "raw scores"
    gain = _gain(best, "interval" if findings.tuned_on else "simultaneous interval", raw)
    sentences = [f"{result}. {expected}".strip(), gain, _threshold(best), _login(findings, run)]
    sentences += search_sentences(findings, run)
    sentences += [*safety_sentences(findings, run, overall=overall), best["note"]]
    if overall:
        sentences.insert(2, _other_systems(findings, run))
    rows, ranked = of_system(findings.means, run), findings.best_rows(run)
    compared = bool((ranked["method"] != "none").any())
    sizes = rows["cohort_size"][rows["method"] == method].dropna().tolist()
    ties = findings.ties(run)
    if not ties and findings.is_for_safety(run):
        ties = None  # some of the others are better, not worse
    details = [_alone(findings, run), _ties(ties, run["fusion"]) * compared]
    details.append("" if findings.tuned_on else _sizes(best, sizes))
    if method in COMBINING:
        details.append(_fused(findings, records(ranked[~ranked["method"].isin(COMBINING)])[0]))
    if rows["osie_pct"].notna().any():
        details.append(
            f"Whatever the method, {number(rows['osie_pct'].mean())} % of enrolled speakers' tests "
            "go to the wrong speaker (OSIE)."
        )
    headline = _headline(best, system if overall else "", compared, findings.tuned_on, raw)
    if rejects_most(best) or passed_over(findings, run, overall=overall):
        headline = _safe_headline(best, system if overall else "", raw)
    elif is_raised(best):
        headline += "; the threshold is raised for safety"
    texts = ([*filter(None, each)] for each in (sentences, details))
    return Advice(system, headline, method, bool(best["real"] and best["gain"] > 0), *texts)


def bundle_command(findings: Findings, run: RunOutline, results: str) -> str:
    """What saves the run's recommendation for a service; blank if nothing can."""
    method = findings.recommendation(run)["method"]
    used = findings.best_rows(run)["method"] if method in COMBINING else [method]
    if not run["bundles"] or method is None:
        return ""
    plugins = sorted(filter(is_plugin, used))
    if any(name not in run["trained_plugins"] for name in plugins):
        return ""
    options = ["--system", run["system"]] * (len(findings.outline["runs"]) > 1)
    options += ["--variant", run["variant"]] * bool(run["variant"])
    options += [word for name in plugins for word in ("--plugin", name)]
    options += ["-o", "recogniser.npz"]
    names = [results, findings.name]
    like_options = any(name.startswith("-") for name in names)
    arguments = [*options, "--", *names] if like_options else [*names, *options]
    return shlex.join(["scorenorm", "bundle", *arguments])


def summary(experiments: Sequence[Findings]) -> str:
    """Aligned lines with the best method of each featured run."""
    rows = [["experiment", "system", "best method", "error", "95 % interval", "raw", "ties with"]]
    if any(each.fusions for each in experiments):
        rows[0][5] = "unnormalised"
    if any(
        each.is_for_safety(run) and each.recommendation(run)["threshold"] is not None
        for each in experiments
        for run in each.featured
    ):
        rows[0][2] = "best safe method"
    overall = []
    for findings in experiments:
        for run in findings.featured:
            best, metric = findings.recommendation(run), findings.metric
            cells = (
                findings.labelled_name,
                system_name(run),
                findings.method_name(best | {"method": best["method"] or ""}, key=True),
                f"{findings.metric_name} {with_unit(best['value'], metric)}",
                span(best["low"], best["high"], metric),
                with_unit(best["baseline_value"], metric),
                ", ".join(safe_ties(findings, run)),
            )
            rows.append(list(map(_printable, cells)))
        if len(findings.rivals) > 1:
            headline = advise(findings, findings.rivals[0], overall=True).headline
            overall.append(_printable(f"{findings.labelled_name}: {headline}."))
        safety = safety_sentences(findings, findings.rivals[0], overall=True)
        safety += search_sentences(findings, findings.rivals[0])
        for sentence in filter(None, [*safety, _login(findings, findings.rivals[0])]):
            overall.append(_printable(f"{findings.labelled_name}: {sentence}"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join(lines + [""] * bool(overall) + overall) + "\n"


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)


def _headline(
    best: Recommendation, system: str, compared: bool, tuned_on: str | None, raw: str
) -> str:
    """`system` is blank if there was no choice of one. `raw` names the scores of `none`."""
    choice = method_at(best["method"], best["cohort_size"])
    choice = f'system "{system}" with {choice}' if system else choice
    if best["method"] == "none" and system:
        return f'Use system "{system}" with {raw}'
    if not compared:
        return f"Only {raw} were evaluated"
    where = f' on "{tuned_on}"' if tuned_on else ""
    if best["method"] == "none":
        return f"Keep the {raw}: no method does better{where or ' here'}"
    if best["real"] and best["gain"] > 0:
        return f"Use {choice}"
    choice = f"{choice.replace('system', 'System', bool(system))} does best{where}"
    if best["real"] is None:
        return f"{choice}, but its gain could not be tested"
    verdict = "significantly worse" if best["real"] else "not significantly better"
    return f"{choice}, but {verdict} than {raw}{' here' * bool(tuned_on)}"


def _safe_headline(best: Recommendation, system: str, raw: str) -> str:
    choice = raw if best["method"] == "none" else method_at(best["method"], best["cohort_size"])
    choice = f'system "{system}" with {choice}' if system else choice
    if rejects_most(best):
        return f"Even with {choice}, a threshold that holds in every condition rejects most targets"
    if best["threshold"] is None:
        return f"Use {choice}, which seems the safest when conditions change"
    if is_raised(best):
        return f"Use {choice}, which misses least at a threshold that is raised for safety"
    return f"Use {choice}, the best whose false alarms hold when conditions change"


def _fused(findings: Findings, single: dict[str, Any]) -> str:
    metric = findings.metric
    return (
        "Fusion is a logistic regression over the other methods, which needs labelled trials of "
        "held-out speakers. The best single method here is "
        f"{findings.method_name(single, key=True)}, with "
        f"{with_unit(single[metric], metric)}."
    )


def _with_interval(best: Recommendation, value: str, low: str, unit: str) -> str:
    text = with_unit(best[value], unit)
    if best[low] is None:
        return text
    return f"{text} ({span(best[low], best[low.replace('low', 'high')], unit)})"


def _held_out(findings: Findings, choice: Recommendation) -> str:
    """`choice` is a row of recommendation.csv or of overall.csv."""
    chosen = "system, method and K" if "candidates" in choice else "method and K"
    if findings.tuned_on:
        return f'The {chosen} were chosen on "{findings.tuned_on}", so this figure is held out.'
    if choice["held_out_value"] is None:
        return ""
    expected = _with_interval(choice, "held_out_value", "held_out_low", choice["metric"])
    if choice["metric"] != findings.metric:
        expected = f"a {findings.systems_metric.name} of {expected}"
    return f"With {chosen} chosen on held-out speakers, expect {expected}."


def _other_systems(findings: Findings, run: RunOutline) -> str:
    others = findings.against(run)
    significant = others["real"].dropna()
    # After a choice by `tune_on` or for safety, another system may be significantly better here.
    losses = others["difference"] * (-1 if findings.success_rate else 1)
    significant &= losses[significant.index] > 0
    if ties := [system_name(row) for row in records(others.loc[significant.index[~significant]])]:
        more = [f"{len(ties) - 3} more"] * (len(ties) > 4)
        return f"It is not significantly better than {listed(ties[: 3 if more else 4] + more)}."
    protocols = [each["protocol_variant"] for each in findings.outline["runs"]]
    if len(significant) < protocols.count(run["protocol_variant"]) - 1:
        return "It could not be tested against every other system."
    return "Every other system is significantly worse."


def _threshold(best: Recommendation) -> str:
    sentences = []
    if best["threshold"] is not None:
        rate, threshold = best["wanted_fa_pct"], best["threshold"]
        sentences.append(f"For {rate:g} % false alarms, accept scores from {threshold:.6g}.")
    if best["actual_fa_pct"] is not None:
        false_alarms, misses = (
            _with_interval(best, f"actual_{kind}_pct", f"actual_{kind}_low_pct", "actual_fa_pct")
            for kind in ("fa", "fr")
        )
        sentences.append(f"Expect false alarms of {false_alarms} and misses of {misses}.")
    return " ".join(filter(None, [*sentences, best["threshold_note"]]))


def _login(findings: Findings, run: RunOutline) -> str:
    """The joint decision of a prompted run's recommended method."""
    rows = of_run(findings.tables["text"], run).dropna(subset="text_cost_pct")
    for row in records(rows[rows["method"] == findings.recommendation(run)["method"]]):
        right, replays, word, impostors = (
            _with_interval(row, f"{name}_pct", f"{name}_low_pct", "actual_fa_pct")
            for name in _LOGIN_TRIALS
        )
        return (
            f"A login also checks the text. It accepts {right} of right answers, {replays} of "
            f"replays with another text, {word} with one wrong word, and {impostors} of impostors."
        )
    return ""


def _gain(best: Recommendation, interval: str, raw: str) -> str:
    metric = best["metric"]
    if best["method"] == "none" or best["gain"] is None:
        return ""
    details = []
    if best["gain_low"] is not None:
        details.append(f"{interval} {span(best['gain_low'], best['gain_high'], metric)}")
    if best["relative_gain_pct"] is not None:
        details.append(f"{best['relative_gain_pct']:.0f} % relative")
    gain = number(best["gain"], metric) + (" points" if metric.endswith("_pct") else "")
    bracket = f" ({'; '.join(details)})" if details else ""
    ending = {True: ", which is significant", False: ", which is not significant", None: ""}
    baseline = with_unit(best["baseline_value"], metric)
    given = f"{raw.capitalize()} give {baseline}"
    return f"{given}, so the gain is {gain}{bracket}{ending[best['real']]}."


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


def _ties(ties: list[str] | None, fusion: bool) -> str:
    if ties:
        names = listed([method_at(method, key=True, fusion=fusion) for method in ties])
        return f"It is not significantly better than {names}."
    return "" if ties is None else "Every other method is significantly worse."


def _sizes(best: Recommendation, sizes: list[int]) -> str:
    sentences = []
    if len(best["tied_sizes"]) > 1:
        stretches = []
        for tied, group in groupby(sorted(sizes), key=best["tied_sizes"].__contains__):
            words = [str(size) for size in group] if tied else []
            stretches += [f"{words[0]} to {words[-1]}"] if len(words) > 2 else words
        sentences.append(f"Of the sizes tried, K = {listed(stretches)} tie with the best.")
    if len(sizes) > 1 and best["cohort_size"] == max(sizes):
        sentences.append("The best K is the largest tried.")
    return " ".join(sentences)
