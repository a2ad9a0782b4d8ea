"""The metrics and bootstrap replicates of one run."""

from typing import Any

from scorenorm.evaluation.costs import Costs
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.run_evaluation import RunEvaluation
from scorenorm.evaluation.scored_run import RunArtifacts, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.store.artifact import ArtifactWriter


def evaluate(
    out: ArtifactWriter,
    *,
    run: RunArtifacts,
    tuning: RunArtifacts | None,
    objective: dict[str, Any],
    replicates: int,
    folds: int,
    seed: int,
    costs: dict[str, Any],
    group_by: list[str] | None = None,
) -> None:
    scored = ScoredRun(**run)
    out.notes = list(scored.notes)  # not the tuning run's
    splits = SpeakerSplits(scored, ScoredRun(**tuning) if tuning else None, folds=folds, seed=seed)
    evaluation = RunEvaluation(
        splits, Objective(**objective), Costs(**costs), replicates=replicates, seed=seed
    )
    evaluation.save(out, group_by)
