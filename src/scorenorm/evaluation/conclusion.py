"""An experiment's tables, from the evaluations of its runs."""

from collections.abc import Iterator, Sequence
from typing import Any, cast, get_args

import numpy as np
import pandas as pd

from scorenorm.evaluation.claims import claim_records
from scorenorm.evaluation.contrast import paired
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.panel import BASELINE, Candidate, Panel, RunDescription
from scorenorm.evaluation.tables import Conclusion
from scorenorm.metrics.summary import NO_SPREAD, bounds
from scorenorm.store.artifact import Artifact

_SYSTEM = ["system", "variant"]


def conclusion_of(
    runs: Sequence[RunDescription],
    evaluations: Sequence[Artifact],
    objective: Objective,
    experiment: dict[str, Any],
) -> Conclusion:
    """`experiment` has the `name`, `task`, `synthetic` and `tune_on` of the experiment."""
    singles = [Panel(run, [each]) for run, each in zip(runs, evaluations, strict=True)]
    panels = [
        Panel(runs[repeats.index[0]], [evaluations[i] for i in repeats.index])
        for _, repeats in pd.DataFrame(runs).groupby(_SYSTEM, sort=False)
    ]
    tables: dict[str, Any] = {
        table: [each.run | record for each in singles for record in each.records(table)]
        for table in ("eer", "best", "calibration", "groups", "watchlist")
    }
    tables["comparisons"] = [each.run | r for each in singles for r in _compared(each, objective)]
    tables["repeats"] = _repeats(tables["eer"], objective) if len(runs) > len(panels) else []
    tables["recommendation"] = [each.run | _recommendation(each, objective) for each in panels]
    tables["claims"] = list(claim_records(panels, experiment["task"]))
    for table, records in Conclusion.__annotations__.items():
        frame = pd.DataFrame(tables[table], dtype=object).assign(
            experiment=experiment["name"],
            synthetic=experiment["synthetic"],
            metric=objective.column,
            chosen_on=experiment["tune_on"] or "folds",
            wanted_fa_pct=100 * objective.false_alarm_rate,
        )
        frame = frame.reindex(columns=get_args(records)[0].__annotations__).astype(object)
        tables[table] = frame.where(frame.notna(), None).to_dict("records")
    return cast(Conclusion, {table: tables[table] for table in Conclusion.__annotations__})


def _compared(panel: Panel, objective: Objective) -> Iterator[dict[str, Any]]:
    best, to_best = panel.against_best(objective) if panel.rows else (BASELINE, {})
    to_none = {row: paired(each.first, to_best[BASELINE].first) for row, each in to_best.items()}
    for against, reference, contrasts in ("none", BASELINE, to_none), ("best", best, to_best):
        named = {"reference_method": reference.method, "reference_cohort_size": reference.size}
        for listed in panel.records("eer"):
            row = Candidate(listed["method"], listed["cohort_size"])
            if row not in contrasts or row != reference:
                columns = contrasts[row].columns if row in contrasts else {}
                yield listed | named | {"against": against} | columns


def _repeats(rows: list[dict[str, Any]], objective: Objective) -> list[dict[str, Any]]:
    numbers = dict.fromkeys(["eer_pct", "osie_pct", objective.column], float)
    eer = pd.DataFrame(rows).astype(numbers | {"cohort_size": "Int64"})

    def deviation(values: pd.Series) -> float:
        return values.std() if values.nunique() > 1 else np.nan

    table = eer.groupby([*_SYSTEM, "method", "cohort_size"], sort=False, dropna=False).agg(
        repeats=("eer_pct", "count"),
        eer_std_pct=("eer_pct", deviation),
        **{f"eer_{name}_pct": ("eer_pct", name) for name in ("mean", "min", "max")},
        osie_mean_pct=("osie_pct", "mean"),
        mean=(objective.column, "mean"),
        std=(objective.column, deviation),
    )
    return table.reset_index().to_dict("records")


def _recommendation(panel: Panel, objective: Objective) -> dict[str, Any]:
    record = {"ties": [], "tied_sizes": [], "repeats": len(panel.evaluations)}
    if not panel.rows:
        return record | {"note": panel.obstacle}
    best, contrasts = panel.against_best(objective)
    ranked = sorted(panel.rows, key=lambda row: contrasts[row].difference)
    tied = [row for row in ranked if not panel.obstacle and contrasts[row].tied]
    gain = contrasts[BASELINE]
    low, high = bounds(gain.second.replicates, gain.second.widening)
    gain_low, gain_high = gain.bounds or (None, None)
    of_method = (each for each in panel.records("best") if each["method"] == best.method)
    held_out = [each.get("held_out_value") for each in of_method]
    return record | {
        "method": best.method,
        "cohort_size": best.size,
        "value": gain.second.value,
        "low": low,
        "high": high,
        "held_out_value": np.array(held_out or gain.second.value, float).mean(),
        "baseline_value": gain.first.value,
        "gain": gain.difference,
        "gain_low": gain_low,
        "gain_high": gain_high,
        "relative_gain_pct": 100 * gain.difference / gain.first.value if gain.first.value else None,
        "real": gain.significant,
        "ties": list(dict.fromkeys(row.method for row in tied if row.method != best.method)),
        "tied_sizes": sorted(row.size for row in tied if row.method == best.method and row.size),
        "note": gain.note or (f"No interval: {NO_SPREAD}." if low is None else ""),
    }
