"""An experiment's tables, from the evaluations of its runs."""

from collections.abc import Iterator, Sequence
from typing import Any, cast, get_args

import numpy as np
import pandas as pd

from scorenorm.evaluation.claims import claim_records
from scorenorm.evaluation.contrast import paired
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.panel import EvaluatedRun, Panel
from scorenorm.evaluation.recommendation import recommendation
from scorenorm.evaluation.scored_run import BASELINE, Candidate
from scorenorm.evaluation.systems import Contender, SystemComparison
from scorenorm.evaluation.tables import Conclusion

_SYSTEM = ["system", "variant"]


def conclusion_of(
    runs: Sequence[EvaluatedRun], objective: Objective, experiment: dict[str, Any]
) -> Conclusion:
    """`experiment` has the `name`, `task`, `synthetic` and `tune_on` of the experiment."""
    singles = [Panel([run]) for run in runs]
    by_system = pd.DataFrame([run.description for run in runs]).groupby(_SYSTEM, sort=False)
    panels = [Panel([runs[i] for i in repeats.index]) for _, repeats in by_system]
    tables: dict[str, Any] = {
        table: [each.run | record for each in singles for record in each.records(table)]
        for table in ("eer", "best", "calibration", "groups", "watchlist", "weights", "costs")
    }
    tables["comparisons"] = [each.run | r for each in singles for r in _compared(each, objective)]
    tables["repeats"] = _repeats(tables["eer"], objective) if len(runs) > len(panels) else []
    tables["recommendation"] = [each.run | recommendation(each, objective) for each in panels]
    contenders = [
        Contender(panel, Candidate(best["method"], best["cohort_size"]))
        for panel, best in zip(panels, tables["recommendation"], strict=True)
        if "method" in best
    ]
    systems = SystemComparison(contenders, objective, open_set=experiment["task"] == "open_set")
    tables["systems"], tables["overall"] = list(systems.pairs()), list(systems.overall())
    tables["claims"] = list(claim_records(panels, experiment["task"]))
    for table, records in Conclusion.__annotations__.items():
        frame = pd.DataFrame(tables[table], dtype=object).assign(
            experiment=experiment["name"],
            synthetic=experiment["synthetic"],
            chosen_on=experiment["tune_on"] or "folds",
            wanted_fa_pct=100 * objective.false_alarm_rate,
        )
        frame = frame if "metric" in frame else frame.assign(metric=objective.column)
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
