"""An experiment's tables, from the evaluations of its runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev
from typing import Any, cast, get_args

from scorenorm.evaluation.claims import claim_records
from scorenorm.evaluation.contrast import Contrast, paired
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.panel import BASELINE, Panel, Row, RunOutline
from scorenorm.evaluation.tables import Conclusion
from scorenorm.metrics.summary import NO_SPREAD, bounds
from scorenorm.store.artifact import Artifact

Record = dict[str, Any]


def conclusion_of(
    runs: Sequence[RunOutline],
    evaluations: Sequence[Artifact],
    objective: Objective,
    *,
    name: str,
    task: str,
    synthetic: bool,
    tune_on: str | None,
) -> Conclusion:
    tables: dict[str, list[Record]] = defaultdict(list)
    repeated: dict[tuple[str, str], list[tuple[RunOutline, Artifact]]] = defaultdict(list)
    for run, evaluation in zip(runs, evaluations, strict=True):
        repeated[run["system"], run["variant"]].append((run, evaluation))
        for table in ("eer", "best", "calibration", "groups", "watchlist"):
            tables[table] += [{**run, **record} for record in evaluation.json(table)]
        compared = _comparisons(Panel(run, [evaluation]), objective)
        tables["comparisons"] += [{**run, **record} for record in compared]
    panels = [Panel(same[0][0], [each for _, each in same]) for same in repeated.values()]
    for panel in panels:
        tables["repeats"] += [{**panel.run, **record} for record in _repeats(panel, objective)]
        tables["recommendation"].append({**panel.run, **_recommendation(panel, objective)})
    tables["claims"] = list(claim_records(panels, task))
    everywhere = {
        "experiment": name,
        "synthetic": synthetic,
        "metric": objective.column,
        "chosen_on": tune_on or "folds",
        "wanted_fa_pct": 100 * objective.false_alarm_rate,
    }
    filled = {}
    for table, records in Conclusion.__annotations__.items():
        columns = get_args(records)[0].__annotations__
        filled[table] = [{c: r.get(c, everywhere.get(c)) for c in columns} for r in tables[table]]
    return cast(Conclusion, filled)


def _comparisons(panel: Panel, objective: Objective) -> Iterator[Record]:
    best, to_best = panel.against_best(objective) if panel.rows else (BASELINE, {})
    to_none = {row: paired(each.first, to_best[BASELINE].first) for row, each in to_best.items()}
    for against, reference, contrasts in ("none", BASELINE, to_none), ("best", best, to_best):
        for listed in panel.evaluations[0].json("eer"):
            row = Row(listed["method"], listed["cohort_size"])
            record = {
                "method": row.method,
                "cohort_size": row.size,
                "against": against,
                "reference_method": reference.method,
                "reference_cohort_size": reference.size,
            }
            if row not in contrasts:
                yield record | {"note": listed["note"]}
            elif row != reference:
                yield record | _difference(contrasts[row])


def _difference(contrast: Contrast) -> Record:
    low, high = contrast.bounds or (None, None)
    return {
        "value": contrast.first.value,
        "reference_value": contrast.second.value,
        "difference": contrast.difference,
        "difference_low": low,
        "difference_high": high,
        "relative_gain_pct": contrast.relative_gain_pct,
        "real": contrast.real,
        "close": contrast.close,
        "note": contrast.note,
    }


def _repeats(panel: Panel, objective: Objective) -> Iterator[Record]:
    if len(panel.evaluations) == 1:
        return
    by_row = defaultdict(list)
    for evaluation in panel.evaluations:
        for record in evaluation.json("eer"):
            by_row[record["method"], record["cohort_size"]].append(record)
    for (method, size), records in by_row.items():
        eers, osies, values = (
            [record[column] for record in records if record[column] is not None]
            for column in ("eer_pct", "osie_pct", objective.column)
        )
        yield {
            "method": method,
            "cohort_size": size,
            "repeats": len(eers),
            "eer_mean_pct": _mean(eers),
            "eer_std_pct": stdev(eers) if len(set(eers)) > 1 else None,
            "eer_min_pct": min(eers, default=None),
            "eer_max_pct": max(eers, default=None),
            "osie_mean_pct": _mean(osies),
            "mean": _mean(values),
            "std": stdev(values) if len(set(values)) > 1 else None,
        }


def _recommendation(panel: Panel, objective: Objective) -> Record:
    record = {"ties": [], "tied_sizes": [], "repeats": len(panel.evaluations)}
    if not panel.rows:
        return record | {"note": panel.obstacle}
    best, contrasts = panel.against_best(objective)
    ranked = sorted(panel.rows, key=lambda row: contrasts[row].difference)
    tied = [row for row in ranked if not panel.obstacle and contrasts[row].tied]
    gain = contrasts[BASELINE]
    low, high = bounds(gain.second.draws, gain.second.widening)
    gain_low, gain_high = gain.bounds or (None, None)
    held_out = [
        each.get("held_out_value")
        for evaluation in panel.evaluations
        for each in evaluation.json("best")
        if each["method"] == best.method
    ]
    return record | {
        "method": best.method,
        "cohort_size": best.size,
        "value": gain.second.value,
        "low": low,
        "high": high,
        "held_out_value": None if None in held_out else _mean(held_out or [gain.second.value]),
        "baseline_value": gain.first.value,
        "gain": gain.difference,
        "gain_low": gain_low,
        "gain_high": gain_high,
        "relative_gain_pct": 100 * gain.difference / gain.first.value if gain.first.value else None,
        "real": gain.real,
        "ties": list(dict.fromkeys(row.method for row in tied if row.method != best.method)),
        "tied_sizes": sorted(row.size for row in tied if row.method == best.method and row.size),
        "note": gain.note or (f"No interval: {NO_SPREAD}." if low is None else ""),
    }


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
