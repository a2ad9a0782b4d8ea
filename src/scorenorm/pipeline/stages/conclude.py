"""An experiment's tables, one JSON member for each key of `evaluation.tables.Conclusion`."""

from typing import Any

from scorenorm.evaluation.conclusion import conclusion_of
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.panel import EvaluatedRun, RunDescription
from scorenorm.evaluation.placed_warnings import placed_warnings
from scorenorm.evaluation.scored_run import RunArtifacts
from scorenorm.norms.normalised import require_a_reachable_size
from scorenorm.store.artifact import Artifact, ArtifactWriter


def conclude(
    out: ArtifactWriter,
    *,
    evaluations: list[Artifact],
    scored: list[RunArtifacts],
    tunings: list[RunArtifacts | None],
    runs: list[RunDescription],
    objective: dict[str, Any],
    experiment: dict[str, Any],
) -> None:
    require_a_reachable_size(each for run in scored for each in run["methods"].items())
    evaluated = list(map(EvaluatedRun, runs, evaluations, scored, tunings))
    conclusion = conclusion_of(evaluated, Objective(**objective), experiment)
    for table, records in conclusion.items():
        out.json(table, records)
    notes = (note for each in evaluations for note in each.notes)  # not the tuning runs'
    out.notes = list(placed_warnings(notes, runs, evaluations))
