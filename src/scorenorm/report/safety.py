"""What the recommendation says about conditions, for the page and for the terminal."""

from collections.abc import Mapping
from typing import Any

from scorenorm.evaluation.safety import TOLERATED
from scorenorm.report.findings import Findings, of_system
from scorenorm.report.frames import records
from scorenorm.report.outline import RunOutline
from scorenorm.report.words import method_at, number, span, system_name, with_unit

Row = Mapping[str, Any]  # of recommendation.csv
UNKNOWN = (
    "No change of recording conditions was tested, so the false-alarm rate holds only for calls "
    "like these."
)
_REMEDY = (
    "No one threshold serves these conditions. Put them all into the cohort, as `augment` does, or "
    "benchmark each by itself."
)
UNTESTED = "No threshold could be set, so false alarms may not hold when conditions change."


def is_raised(best: Row) -> bool:
    return best["unraised_threshold"] is not None and best["threshold"] > best["unraised_threshold"]


def rejects_most(best: Row) -> bool:
    """A threshold that accepts nobody also holds."""
    return is_raised(best) and (best["actual_fr_pct"] or 0) > 50


def safe_ties(findings: Findings, run: RunOutline) -> list[str]:
    """Of the methods that tie with the recommended one, those whose threshold was not raised."""
    pairs = of_system(findings.tables["conditions"], run)
    raised = set(pairs["method"][pairs["threshold"] > pairs["unraised_threshold"]])
    return [method for method in findings.ties(run) or [] if method not in raised]


def passed_over(findings: Findings, run: RunOutline, *, overall: bool) -> Row | None:
    """The recommendation whose `pooled_` row is better on the pooled trials than the run's."""
    for choice in records(of_system(findings.tables["overall"], run)) if overall else []:
        pooled = {"system": choice["pooled_system"], "variant": choice["pooled_variant"]}
        if pooled["system"] is not None and system_name(pooled) != system_name(run):
            return findings.recommendation(run | pooled)  # type: ignore[arg-type]
    return findings.recommendation(run) if findings.is_for_safety(run) else None


def safety_sentences(findings: Findings, run: RunOutline, *, overall: bool) -> list[str]:
    """The worst pairs of conditions and what safety costs, or that nothing is known of them."""
    best = findings.recommendation(run)
    if best["threshold"] is None:
        return [UNTESTED] if best["condition_pairs"] else []
    choices = records(of_system(findings.tables["overall"], run)) if overall else []
    rival = passed_over(findings, run, overall=overall)
    return [
        *filter(None, [_worst(findings, best, [*choices, best][0]), _cost(findings, best, rival)])
    ]


def _worst(findings: Findings, best: Row, choice: Row) -> str:
    if not best["condition_pairs"]:
        return UNKNOWN
    if best["worst_fa_pct"] is None:
        return (
            "No pair of conditions has enough speakers and trials to test the threshold, so it may "
            "not hold in them."
        )
    wanted, low, high = best["wanted_fa_pct"], best["worst_fa_low_pct"], best["worst_fa_high_pct"]
    interval = f" ({span(low, high)})" if low is not None else ""
    sentences = [
        f"Of {best['condition_pairs']:,} pairs of conditions, the worst for false alarms is "
        f"{_pair(best, 'worst')}, with {number(best['worst_fa_pct'])} %{interval}."
    ]
    if best["worst_fa_pct"] > TOLERATED * wanted and (low is None or low > wanted):
        sentences.append("The wanted rate does not hold there.")
        if findings.tuned_on:
            sentences.append(f'Give "{findings.tuned_on}" these conditions too.')
    if (chosen := choice["held_out_worst_fa_pct"]) is not None and chosen > best["worst_fa_pct"]:
        sentences.append(f"With the choice held out too, the worst pair has {number(chosen)} %.")
    if best["worst_fr_pct"] is not None:
        wrong = best["worst_fr_osie_pct"]
        after = f", after {number(wrong)} % went to the wrong speaker" if wrong else ""
        sentences.append(
            f"The worst for misses is {_pair(best, 'worst_fr')}, with "
            f"{number(best['worst_fr_pct'])} %{after}."
        )
    return " ".join(sentences)


def _pair(best: Row, prefix: str) -> str:
    enrol, test = (best[f"{prefix}_{side}_condition"] for side in ("enrol", "test"))
    return f'"{enrol}" enrolment with "{test}" tests'


def _cost(findings: Findings, best: Row, rival: Row | None) -> str:
    if not rival and not is_raised(best):
        return ""
    pooled, sentences = rival or best, []
    worst = pooled["pooled_worst_fa_pct"]
    gives = f"gives {number(worst)} % false alarms in its worst pair" if worst is not None else ""
    if rival:
        name = method_at(
            rival["pooled_method"],
            rival["pooled_cohort_size"],
            fusion=rival["system"] in findings.fusions,
        )
        name = name[0].lower() + name[1:] if rival["pooled_method"] == "none" else name
        if system_name(rival) != system_name(best):
            name = f'system "{system_name(rival)}" with {name}'
        where = f'the pooled trials of "{findings.tuned_on}"' if findings.tuned_on else ""
        value, own = (with_unit(v, findings.metric) for v in (rival["pooled_value"], best["value"]))
        sentences.append(
            f"Best on {where or 'the pooled trials'} is {name} ({findings.metric_name} {value} "
            f"against {own}){gives and f', but a threshold set on them {gives}'}."
        )
    if is_raised(best):
        ending = f", which {gives}" if gives and not rival else ""
        sentences.append(f"The threshold was raised from {best['unraised_threshold']:.6g}{ending}.")
    if None not in (misses := (best["actual_fr_pct"], pooled["pooled_fr_pct"])):
        sentences.append(
            f"Safety takes the pooled misses from {number(misses[1])} % to {number(misses[0])} %."
        )
    if rejects_most(best):
        sentences.append(_REMEDY)
    return " ".join(sentences)
