"""An experiment's tables, from the evaluations of its runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, cast, get_args

import numpy as np

from scorenorm.evaluation.claims import claim_records
from scorenorm.evaluation.contrast import paired
from scorenorm.evaluation.method_metrics import best_of_each_method, metric_records
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.panel import EvaluatedRun, Panel
from scorenorm.evaluation.recommendation import recommendation
from scorenorm.evaluation.scored_run import BASELINE, Candidate
from scorenorm.evaluation.systems import Contender, SystemComparison
from scorenorm.evaluation.tables import Conclusion
from scorenorm.tasks.registry import TASKS
from scorenorm.tasks.task import Task

_OF_EACH_RUN = (
    *("eer", "best", "calibration", "groups", "conditions", "watchlist", "weights", "costs"),
    *("text", "text_methods"),
)


def conclusion_of(
    runs: Sequence[EvaluatedRun], objective: Objective, experiment: dict[str, Any]
) -> Conclusion:
    """`experiment` has the `name`, `task`, `synthetic` and `tune_on` of the experiment."""
    singles = [Panel([run]) for run in runs]
    task, by_system = TASKS[experiment["task"]], defaultdict(list)
    for run in runs:
        by_system[run.description["system"], run.description["variant"]].append(run)
    panels = list(map(Panel, by_system.values()))
    tables: dict[str, Any] = {
        table: [each.run | record for each in singles for record in each.records(table)]
        for table in _OF_EACH_RUN
    }
    tables["comparisons"] = [each.run | r for each in singles for r in _compared(each, objective)]
    tables["repeats"] = _repeats(tables["eer"], objective) if len(runs) > len(panels) else []
    tables["recommendation"] = [each.run | recommendation(each, objective) for each in panels]
    contenders = [
        Contender(panel, Candidate(best["method"], best["cohort_size"]))
        for panel, best in zip(panels, tables["recommendation"], strict=True)
        if "method" in best
    ]
    systems = SystemComparison(contenders, objective, task)
    tables["systems"], tables["overall"] = list(systems.pairs()), list(systems.overall())
    tables["metrics"] = [each.run | r for each in panels for r in metric_records(each, objective)]
    tables["variants"] = list(_at_each_method(panels, tables["overall"], objective, task))
    tables["claims"] = list(claim_records(panels, task))
    shared = {
        "experiment": experiment["name"],
        "synthetic": experiment["synthetic"],
        "chosen_on": experiment["tune_on"] or "folds",
        "wanted_fa_pct": 100 * objective.false_alarm_rate,
        "metric": objective.column,
    }
    conclusion = {
        table: [_in_order(shared | record, get_args(kind)[0]) for record in tables[table]]
        for table, kind in Conclusion.__annotations__.items()
    }
    return cast(Conclusion, conclusion)


def _at_each_method(
    panels: Sequence[Panel], overall: list[dict[str, Any]], objective: Objective, task: Task
) -> Iterator[dict[str, Any]]:
    """The systems and variants of each protocol against each other, with the method held fixed."""
    alike = defaultdict(list)
    for panel in panels:
        for method, row in best_of_each_method(panel, objective).items():
            alike[panel.run["protocol_variant"], method].append(Contender(panel, row, method))
    winners = {(each["system"], each["variant"]) for each in overall}
    for contenders in alike.values():
        best = (e for e in contenders if (e.panel.run["system"], e.panel.run["variant"]) in winners)
        yield from SystemComparison(contenders, objective, task).pairs(next(best, None))


def _in_order(record: dict[str, Any], kind: type) -> dict[str, Any]:
    """The table's columns, with None for a blank or NaN."""
    cells = {column: record.get(column) for column in kind.__annotations__}
    return {column: None if cell != cell else cell for column, cell in cells.items()}


def _compared(panel: Panel, objective: Objective) -> Iterator[dict[str, Any]]:
    best, to_best = panel.against_best(objective) if panel.rows else (BASELINE, {})
    to_none = {row: paired(each.first, to_best[BASELINE].first) for row, each in to_best.items()}
    references = {"none": (BASELINE, to_none), "best": (best, to_best)}
    if panel.tuned or (panel.choosable and panel.chosen(objective) != best):
        references["chosen"] = panel.against_chosen(objective)
    for against, (reference, contrasts) in references.items():
        named = {"reference_method": reference.method, "reference_cohort_size": reference.size}
        for listed in panel.records("eer"):
            row = Candidate(listed["method"], listed["cohort_size"])
            if row not in contrasts or row != reference:
                columns = contrasts[row].columns if row in contrasts else {}
                yield listed | named | {"against": against} | columns


def _repeats(rows: list[dict[str, Any]], objective: Objective) -> list[dict[str, Any]]:
    import pandas as pd  # slow to import, and most experiments have one repeat

    keys = ["system", "variant", "method", "cohort_size"]
    numbers = dict.fromkeys(["eer_pct", "osie_pct", objective.column], float)
    eer = pd.DataFrame(rows).astype(numbers | {"cohort_size": "Int64"})

    def deviation(values: pd.Series) -> float:
        return values.std() if values.nunique() > 1 else np.nan

    table = eer.groupby(keys, sort=False, dropna=False).agg(
        repeats=("eer_pct", "count"),
        eer_std_pct=("eer_pct", deviation),
        **{f"eer_{name}_pct": ("eer_pct", name) for name in ("mean", "min", "max")},
        osie_mean_pct=("osie_pct", "mean"),
        mean=(objective.column, "mean"),
        std=(objective.column, deviation),
    )
    return table.reset_index().to_dict("records")
