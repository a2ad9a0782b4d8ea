"""The scores and weights of one learnt method on one run."""

from collections.abc import Iterator

from scorenorm.arrays import Vector
from scorenorm.errors import warn
from scorenorm.evaluation.fusion import RowFitter
from scorenorm.evaluation.fusion_inputs import stored_evidence
from scorenorm.evaluation.scored_run import RunArtifacts, ScoredRun, fusion_name
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.norms.catalogue import find_learnt
from scorenorm.norms.normalised import save_normalised
from scorenorm.store.artifact import ArtifactWriter


def fuse(
    out: ArtifactWriter,
    *,
    method: str,
    systems: dict[str, RunArtifacts],
    tuning: dict[str, RunArtifacts] | None,
    folds: int,
    seed: int,
) -> None:
    """`systems` holds the members of a fusion of systems, or else the run itself under ""."""
    ours, theirs = (
        {n: ScoredRun(**run) for n, run in each.items()} for each in (systems, tuning or {})
    )
    out.notes = [note for run in ours.values() for note in run.notes]  # not the tuning runs'
    first = next(iter(ours))
    splits = SpeakerSplits(ours[first], theirs.get(first), folds=folds, seed=seed)
    own, offered = stored_evidence(ours)
    source, taught = stored_evidence(theirs) if theirs else (own, offered)
    learnt, shared = find_learnt(method), set(taught)
    by_size = learnt.rows([each for each in offered if each in shared], len(ours))
    fitter = RowFitter(learnt, splits, own, source)

    def rows() -> Iterator[tuple[int | None, Vector]]:
        for size, inputs in by_size.items():
            fusion, training_scores = fitter.final(inputs)
            fusion.save(out, fusion_name(size))
            out.array(f"{fusion_name(size)}/training_scores", training_scores)
            yield size, fitter.held_out(inputs, fusion)

    obstacle = splits.obstacle
    if not obstacle and not by_size:
        others = (
            "here and in `tune_on`'s experiment" if tuning else "in every system that it weighs"
        )
        obstacle = f"None of the cohort sizes has scores {others}."
    if obstacle:
        warn(f"`{method}` has no scores. {obstacle}")
        out.json("unfitted", obstacle)
    save_normalised(out, method, [] if obstacle else rows())
