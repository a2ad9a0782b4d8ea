"""The figures and bootstrap draws of one run."""

from typing import Any

from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.verdicts.evaluation import Evaluation
from scorenorm.verdicts.objective import Objective
from scorenorm.verdicts.other_speakers import OtherSpeakers
from scorenorm.verdicts.scored_run import ScoredRun


def evaluate(
    out: ArtifactWriter,
    *,
    run: list[Artifact],
    tuning: list[Artifact],
    objective: dict[str, Any],
    draws: int,
    folds: int,
    seed: int,
) -> None:
    """`run` is the protocol, the raw scores and each method's; `tuning` is the same, or empty."""
    out.notes = [note for each in run for note in each.notes]  # the tuning run reports its own
    scored = ScoredRun(*run)
    others = OtherSpeakers(scored, ScoredRun(*tuning) if tuning else None, folds=folds, seed=seed)
    Evaluation(scored, others, Objective(**objective), draws=draws, seed=seed).save(out)
