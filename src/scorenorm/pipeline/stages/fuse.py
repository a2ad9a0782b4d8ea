"""The scores and weights of one learnt method on one run."""

from collections.abc import Iterator, Sequence
from itertools import chain

from scorenorm.arrays import Vector
from scorenorm.calibration.inputs import FusionInput
from scorenorm.errors import warn
from scorenorm.evaluation.fusion import FoldFits, RowFitter, applied
from scorenorm.evaluation.fusion_inputs import save_limits, stored_evidence, within_limits
from scorenorm.evaluation.scored_run import RunArtifacts, ScoredRun, fusion_name
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.evaluation.tuning import (
    refuse_far_measures,
    refuse_fits_lacking_columns,
    refuse_other_axes,
)
from scorenorm.norms.catalogue import find_learnt
from scorenorm.norms.needs import Need
from scorenorm.norms.normalised import Normalised, save_normalised
from scorenorm.norms.stack import load_fusion
from scorenorm.store.artifact import Artifact, ArtifactWriter


def fuse(
    out: ArtifactWriter,
    *,
    method: str,
    systems: dict[str, RunArtifacts],
    tuning: dict[str, RunArtifacts] | None,
    folds: int,
    seed: int,
    stacked: Sequence[str] = (),
) -> None:
    """`systems` holds the members of a fusion of systems, or else the run itself under "".

    `stacked` names the learnt methods among its inputs, which it fits again within each split.
    """
    ours, theirs = (
        {n: ScoredRun(**run) for n, run in each.items()} for each in (systems, tuning or {})
    )
    out.notes = [note for run in ours.values() for note in run.notes]  # not the tuning runs'
    first = next(iter(ours))
    splits = SpeakerSplits(ours[first], theirs.get(first), folds=folds, seed=seed)
    own, offered = stored_evidence(ours)
    source, taught = stored_evidence(theirs) if theirs else (own, offered)
    learnt, shared = find_learnt(method, stacked), set(taught)
    if any(Need.OUTSIDE_VECTORS in each.needs for each in learnt.stacked):
        refuse_other_axes(own.axes, source.axes)
    offered = [each for each in offered if each in shared]
    offered += [FusionInput(name, None, system) for system in ours for name in stacked]
    by_size = learnt.rows(offered, len(ours))
    if theirs:
        weighed = chain.from_iterable(by_size.values())
        refuse_far_measures(ours[first], weighed, own.measured, source.measured)
    save_limits(out, own.measured)
    fitter = RowFitter(learnt, splits, own, source)

    def rows() -> Iterator[tuple[int | None, Vector]]:
        for size, inputs in by_size.items():
            fusion, training_scores = fitter.final(inputs)
            fusion.save(out, fusion_name(size))
            out.array(f"{fusion_name(size)}/training_scores", training_scores)
            if theirs:
                refuse_fits_lacking_columns(fusion, own, source)
                yield size, applied(fusion, own)
            else:
                (fits := fitter.in_folds(inputs)).save(out, f"folds/{size}")
                yield size, fits.held_out(own, splits.fit_of_trial)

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


def apply_fitted(
    out: ArtifactWriter,
    *,
    method: str,
    fitted: Artifact,
    systems: dict[str, RunArtifacts],
    folds: int | None,
    seed: int,
) -> None:
    """Score a stressed run with the weights in `fitted`. Without `folds` they are `tune_on`'s.

    It has the speakers of the run that they were fitted on, and so falls into the same folds.
    Its quality measures are kept near that run's, as in a bundle.
    """
    runs = {name: ScoredRun(**run) for name, run in systems.items()}
    evidence = within_limits(stored_evidence(runs)[0], fitted)
    splits = folds and SpeakerSplits(next(iter(runs.values())), None, folds=folds, seed=seed)
    if "unfitted" in fitted:
        out.json("unfitted", fitted.json("unfitted"))

    def rows() -> Iterator[tuple[int | None, Vector]]:
        for size in Normalised(fitted, method).sizes:
            fusion = load_fusion(fitted, fusion_name(size))
            fusion.save(out, fusion_name(size))
            out.array(f"{fusion_name(size)}/training_scores", scores := applied(fusion, evidence))
            if splits:
                fits = FoldFits.load(fitted, f"folds/{size}")
                scores = fits.held_out(evidence, splits.fit_of_trial)
            yield size, scores

    save_normalised(out, method, rows())
