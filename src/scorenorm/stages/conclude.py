"""An experiment's tables, one JSON member for each key of `verdicts.tables.Conclusion`."""

from typing import Any

from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.verdicts.conclusion import conclusion_of
from scorenorm.verdicts.objective import Objective
from scorenorm.verdicts.panel import RunOutline
from scorenorm.verdicts.placed_warnings import placed_warnings


def conclude(
    out: ArtifactWriter,
    *,
    evaluations: list[Artifact],
    runs: list[RunOutline],
    objective: dict[str, Any],
    experiment: dict[str, Any],
) -> None:
    conclusion = conclusion_of(runs, evaluations, Objective(**objective), **experiment)
    for table, records in conclusion.items():
        out.json(table, records)
    out.notes = list(placed_warnings(out.notes, runs, evaluations))
