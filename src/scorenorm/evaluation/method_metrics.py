"""The four figures that papers quote, for each method of a system and variant."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scorenorm.evaluation.held_out import held_out_llrs
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.panel import Panel
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.metrics.detection import actual_dcf, cllr
from scorenorm.metrics.summary import bounds
from scorenorm.metrics.weighted import EER, MIN_DCF
from scorenorm.scores import NONTARGET, TARGET


def best_of_each_method(panel: Panel, objective: Objective) -> dict[str, Candidate]:
    """At the size that does best on the pooled trials, here or with `tune_on` there."""
    methods = dict.fromkeys(row.method for row in panel.choosable)
    return {method: objective.pick(panel.choosable_of(method)) for method in methods}


def metric_records(panel: Panel, objective: Objective) -> Iterator[dict[str, Any]]:
    """The rows of `tables.Metrics`."""
    if not panel.choosable:
        return
    chosen = panel.chosen(objective)
    costs = [each.json("costs") for each in panel.evaluations]
    cohort = panel.cohort_counts()
    for row in (best_of_each_method(panel, objective) | {chosen.method: chosen}).values():
        eer = panel.estimate(row, EER)
        low, high = bounds(eer.replicates, eer.widening)
        record = row.columns | {
            "recommended": row == chosen,
            "value": panel.estimate(row, objective.metric).value,
            "eer_pct": eer.value,
            "eer_low_pct": low,
            "eer_high_pct": high,
            "target_prior": costs[0][0]["target_prior"],
            "min_dcf": panel.estimate(row, MIN_DCF).value,
            "repeats": len(costs),
            "note": next(filter(None, (each["no_fits"] for each in panel.facts)), ""),
        }
        if not record["note"]:
            by_repeat = [_calibrated(panel, *each, row, objective) for each in enumerate(costs)]
            record["actual_dcf"], record["cllr"] = np.mean(by_repeat, axis=0).tolist()
        yield record | cohort


def _calibrated(
    panel: Panel, repeat: int, costs: list[dict[str, Any]], row: Candidate, objective: Objective
) -> tuple[float, float]:
    """The actual DCF and Cllr. A large sweep has stored them only for each method's best size."""
    stored = next((each for each in costs if row.columns.items() <= each.items()), {})
    if stored.get("cllr") is not None:
        return stored["actual_dcf"], stored["cllr"]
    (run, tuning), facts = panel.scored(repeat), panel.facts[repeat]
    llrs = held_out_llrs(run, tuning, *row, folds=facts["folds"], seed=facts["seed"])
    if llrs is None:
        return np.nan, np.nan
    classes = llrs[run.decisions.label == TARGET], llrs[run.decisions.label == NONTARGET]
    return actual_dcf(*classes, target_prior=objective.target_prior), cllr(*classes)
