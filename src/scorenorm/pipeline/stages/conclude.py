"""An experiment's tables, one JSON member for each key of `evaluation.tables.Conclusion`."""

from typing import Any

from scorenorm.evaluation.conclusion import conclusion_of
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.panel import RunDescription
from scorenorm.evaluation.placed_warnings import placed_warnings
from scorenorm.store.artifact import Artifact, ArtifactWriter


def conclude(
    out: ArtifactWriter,
    *,
    evaluations: list[Artifact],
    runs: list[RunDescription],
    objective: dict[str, Any],
    experiment: dict[str, Any],
) -> None:
    conclusion = conclusion_of(runs, evaluations, Objective(**objective), experiment)
    for table, records in conclusion.items():
        out.json(table, records)
    out.notes = list(placed_warnings(out.notes, runs, evaluations))
