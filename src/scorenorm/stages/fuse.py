"""The scores of the method `fused` on one run."""

from scorenorm.errors import warn
from scorenorm.norms.normalised import save_normalised
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.verdicts.fusion import fused_scores
from scorenorm.verdicts.other_speakers import OtherSpeakers
from scorenorm.verdicts.scored_run import FUSED, ScoredRun


def fuse(
    out: ArtifactWriter, *, run: list[Artifact], tuning: list[Artifact], folds: int, seed: int
) -> None:
    """`run` is the protocol, the raw scores and each method's; `tuning` is the same, or empty."""
    out.notes = [note for each in run for note in each.notes]  # the tuning run reports its own
    scored = ScoredRun(*run)
    others = OtherSpeakers(scored, ScoredRun(*tuning) if tuning else None, folds=folds, seed=seed)
    obstacle = others.obstacle
    if not obstacle and not any(map(others.sizes, scored.methods)):
        obstacle = "The experiment named by `tune_on` has none of this one's cohort sizes."
    if obstacle:
        warn(f"`{FUSED}` has no scores. {obstacle}")
        out.json("unfitted", obstacle)
    save_normalised(out, FUSED, [] if obstacle else [(None, fused_scores(scored, others))])
