"""The best row of a system and variant, with the threshold and weights that go with it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scorenorm.calibration.inputs import FusionInput
from scorenorm.calibration.threshold import Threshold
from scorenorm.evaluation.conditions import HeldOutConditions
from scorenorm.evaluation.final_fit import fit_thresholds, published_fit
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.pair_metrics import worst_false_alarms
from scorenorm.evaluation.panel import Panel
from scorenorm.evaluation.scored_run import BASELINE, Candidate, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.metrics.rates import actual_rates
from scorenorm.metrics.summary import NO_SPREAD, bounds

CONSTANT = "Every trial has the same score, which tells nothing. Check the scores or the vectors."
_NOTHING_TUNED = "The experiment named by `tune_on` has no error rate to choose by."


def recommendation(panel: Panel, objective: Objective) -> dict[str, Any]:
    """A `tables.Recommendation`."""
    run, tuning = panel.scored(0)
    record = {"ties": [], "tied_sizes": [], "repeats": len(panel.evaluations), "threshold_note": ""}
    record["condition_pairs"] = panel.facts[0]["condition_pairs"]
    if not panel.choosable:
        return record | {"note": _NOTHING_TUNED if panel.rows else run.unfitted or panel.obstacle}
    best, contrasts = panel.against_chosen(objective)
    if any(run.is_constant(row) for row in (BASELINE, best)):
        return record | {"note": CONSTANT}
    ranked = sorted(panel.rows, key=lambda row: contrasts[row].difference)
    tied = [row for row in ranked if not panel.obstacle and contrasts[row].tied]
    if best != objective.pick(panel.choosable):  # a better row that is unsafe is no tie
        tied = [row for row in tied if not contrasts[row].lower]
    gain = contrasts[BASELINE]
    low, high = bounds(gain.second.replicates, gain.second.widening)
    gain_low, gain_high = gain.bounds or (None, None)
    record |= {
        **best.columns,
        "value": gain.second.value,
        "low": low,
        "high": high,
        "baseline_value": gain.first.value,
        "gain": gain.difference,
        "gain_low": gain_low,
        "gain_high": gain_high,
        "relative_gain_pct": 100 * gain.difference / gain.first.value if gain.first.value else None,
        "real": gain.significant,
        "ties": list(dict.fromkeys(row.method for row in tied if row.method != best.method)),
        "tied_sizes": sorted(row.size for row in tied if row.method == best.method and row.size),
        "note": gain.note or (f"No interval: {NO_SPREAD}." if low is None else ""),
        "tuning_value": panel.tuned[best][objective.metric] if panel.tuned else None,
    }
    if tuning or all(panel.records("choice")):
        held_out = gain.second if tuning else panel.stored("held_out", objective.metric)
        record["held_out_value"] = held_out.value
        interval = bounds(held_out.replicates, held_out.widening)
        record["held_out_low"], record["held_out_high"] = interval
    record |= _threshold(panel, best, objective.false_alarm_rate, run, tuning)
    if panel.standings and record.get("threshold") is not None:
        unraised, _ = fit_thresholds(run, tuning or run, best, objective.false_alarm_rate)
        record["unraised_threshold"] = unraised.value
    return record | _in_conditions(panel, best, objective)


def _in_conditions(panel: Panel, row: Candidate, objective: Objective) -> dict[str, Any]:
    """The row's worst pairs, beside the row that is best on the pooled trials."""
    if not panel.standings and not panel.facts[0]["condition_pairs"]:
        return {}
    pooled = objective.pick(panel.choosable)
    unsafe, rate = panel.worst(pooled), objective.false_alarm_rate
    by_repeat = [
        worst_false_alarms(each.array("chosen_false_alarms").sum(axis=0), rate)
        for each in panel.evaluations
        if "chosen_false_alarms" in each
    ]
    return panel.worst(row) | {
        "held_out_worst_fa_pct": max((e for e in by_repeat if e is not None), default=None),
        "pooled_method": pooled.method,
        "pooled_cohort_size": pooled.size,
        "pooled_value": panel.estimate(pooled, objective.metric).value,
        "pooled_worst_fa_pct": unsafe.get("unraised_worst_fa_pct"),
        "pooled_fr_pct": unsafe.get("unraised_fr_pct"),
    }


def _threshold(
    panel: Panel, row: Candidate, rate: float, run: ScoredRun, tuning: ScoredRun | None
) -> dict[str, Any]:
    """The final fit, and the errors to expect of its threshold."""
    columns, note = published_fit(run, tuning, row, rate)
    choices = panel.records("choice")
    rates: dict[str, Any]
    if "threshold" not in columns:
        rates, caveat = {}, ""
    elif tuning or (run.pairs and all(choices)):
        facts, labels, open_set = panel.facts[0], run.decisions.label, run.trials.open_set
        if tuning:
            accepted = Threshold(columns["threshold"]).accepts(run.scores(*row))
        else:  # a fit's own choice may be raised where this row is not, or the reverse
            splits = SpeakerSplits(run, None, folds=facts["folds"], seed=facts["seed"])
            held_out = HeldOutConditions(splits, rate, facts["seed"])
            accepted = held_out.accepted([row] * splits.fits)[1, : len(labels)]
        speakers = run.speakers if facts["replicates"] else None
        rates, caveat = actual_rates(accepted, labels, speakers, open_set=open_set)
    elif all(choices):
        names, caveat = list(choices[0]["rates"]), choices[0]["note"]
        by_repeat = np.array([[each["rates"][name] for name in names] for each in choices], float)
        rates = dict(zip(names, by_repeat.mean(axis=0).tolist(), strict=True))
    else:
        reasons = (each["no_fits"] for each in panel.facts)
        rates, caveat = {}, f"The threshold is untested. {next(filter(None, reasons), '')}"
    return columns | rates | {"threshold_note": f"{note} {caveat}".strip()}


def weight_records(run: ScoredRun) -> Iterator[dict[str, Any]]:
    """The partial `tables.Weight` records of all the run's fitted rows."""
    for row in run.rows:
        if fusion := run.fusion(row):
            key = row.columns
            terms = [_term(FusionInput.named(name)) for name in fusion.inputs.tolist()]
            for term, weight in zip(terms, fusion.weights.tolist(), strict=True):
                yield key | term | {"weight": weight}
            if fusion.scaled is not None and fusion.scaling is not None:
                products = np.outer(fusion.scaled, fusion.scaling)
                for score, measure in np.argwhere(products).tolist():
                    product = {"term": "product", "weight": products[score, measure]}
                    yield key | terms[score] | terms[measure] | product
            yield key | {"term": "offset", "weight": fusion.offset}


def _term(given: FusionInput) -> dict[str, Any]:
    if given.method:
        return {
            "term": "score",
            "input_system": given.system,
            "input_method": given.method,
            "input_cohort_size": given.size,
        }
    return {
        "term": "measure",
        "measure_system": given.system,
        "measure": given.measure,
        "measure_cohort_size": given.size,
        "side": given.side,
    }
