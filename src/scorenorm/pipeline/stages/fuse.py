"""The scores of the method `fused` on one run."""

from scorenorm.errors import warn
from scorenorm.evaluation.fusion import fused_scores
from scorenorm.evaluation.scored_run import FUSED, RunArtifacts, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.norms.normalised import save_normalised
from scorenorm.store.artifact import ArtifactWriter


def fuse(
    out: ArtifactWriter, *, run: RunArtifacts, tuning: RunArtifacts | None, folds: int, seed: int
) -> None:
    scored = ScoredRun(**run)
    out.notes = list(scored.notes)  # the tuning run reports its own
    splits = SpeakerSplits(scored, ScoredRun(**tuning) if tuning else None, folds=folds, seed=seed)
    obstacle = splits.obstacle
    if not obstacle and not any(map(splits.sizes, scored.methods)):
        obstacle = "The experiment named by `tune_on` has none of this one's cohort sizes."
    if obstacle:
        warn(f"`{FUSED}` has no scores. {obstacle}")
        out.json("unfitted", obstacle)
    save_normalised(out, FUSED, [] if obstacle else [(None, fused_scores(out, splits))])
