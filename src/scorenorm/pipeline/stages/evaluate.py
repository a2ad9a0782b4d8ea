"""The figures and bootstrap draws of one run."""

from typing import Any

from scorenorm.evaluation.evaluation import Evaluation
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.other_speakers import OtherSpeakers
from scorenorm.evaluation.scored_run import RunArtifacts, ScoredRun
from scorenorm.store.artifact import ArtifactWriter


def evaluate(
    out: ArtifactWriter,
    *,
    run: RunArtifacts,
    tuning: RunArtifacts | None,
    objective: dict[str, Any],
    draws: int,
    folds: int,
    seed: int,
) -> None:
    scored = ScoredRun(**run)
    out.notes = list(scored.notes)  # the tuning run reports its own
    others = OtherSpeakers(scored, ScoredRun(**tuning) if tuning else None, folds=folds, seed=seed)
    Evaluation(scored, others, Objective(**objective), draws=draws, seed=seed).save(out)
