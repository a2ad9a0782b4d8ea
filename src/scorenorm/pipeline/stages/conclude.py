"""An experiment's tables, one JSON member for each key of `evaluation.tables.Conclusion`."""

from typing import Any

from scorenorm.evaluation.conclusion import conclusion_of
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.panel import RunDescription
from scorenorm.evaluation.placed_warnings import placed_warnings
from scorenorm.evaluation.scored_run import RunArtifacts, ScoredRun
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
    def load(index: int) -> tuple[ScoredRun, ScoredRun | None]:
        tuning = tunings[index]
        return ScoredRun(**scored[index]), ScoredRun(**tuning) if tuning else None

    conclusion = conclusion_of(runs, evaluations, load, Objective(**objective), experiment)
    for table, records in conclusion.items():
        out.json(table, records)
    notes = (note for each in evaluations for note in each.notes)  # not the tuning runs'
    out.notes = list(placed_warnings(notes, runs, evaluations))
