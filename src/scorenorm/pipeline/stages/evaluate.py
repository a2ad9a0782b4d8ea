"""The metrics and bootstrap replicates of one run. A large run's methods are measured in shards."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scorenorm.errors import ScorenormError
from scorenorm.evaluation.costs import Costs
from scorenorm.evaluation.logins import Logins
from scorenorm.evaluation.method_evaluation import Measured, MethodEvaluation
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.run_evaluation import save_run
from scorenorm.evaluation.scored_run import Candidate, RunArtifacts, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.store.artifact import Artifact, ArtifactWriter


def evaluate(
    out: ArtifactWriter,
    *,
    measured: Sequence[Artifact] = (),
    group_by: list[str] | None = None,
    texts: Sequence[Artifact] = (),
    wrong_text_rate: float = 0.0,
    **common: Any,
) -> None:
    """Measures the methods that no shard in `measured` holds, and then the run as a whole."""
    evaluation = _prepared(out, **common)
    out.notes += [note for shard in measured for note in shard.notes]
    stored = {
        method: Measured.load(shard, str(place))
        for shard in measured
        for place, method in enumerate(shard.json("methods"))
    }
    by_method = {m: stored.get(m) or evaluation.measure(m) for m in _methods(evaluation.splits.run)}
    save_run(out, evaluation, by_method, group_by)
    logins = None
    if texts and not evaluation.evaluator.unusable:
        logins = Logins(evaluation.conditions, evaluation.evaluator, texts, wrong_text_rate)
    rows = [row for method in evaluation.splits.run.methods if (row := by_method[method].row)]
    out.json("text", list(logins.records(rows)) if logins else [])
    out.json("text_methods", list(logins.method_records()) if logins else [])


def measure_shard(out: ArtifactWriter, *, shard: int, shards: int, **common: Any) -> None:
    evaluation = _prepared(out, **common)
    run = evaluation.splits.run
    by_rows = sorted(run.methods, key=lambda method: -len(run.methods[method].sizes))
    shares: list[list[str]] = [[] for _ in range(shards)]
    for method in by_rows:
        min(shares, key=lambda share: sum(len(run.methods[m].sizes) for m in share)).append(method)
    out.json("methods", shares[shard])
    for place, method in enumerate(shares[shard]):
        evaluation.measure(method).save(out, str(place))


def _methods(run: ScoredRun) -> list[str]:
    return list(run.methods) if "none" in run.methods else ["none", *run.methods]


def _prepared(
    out: ArtifactWriter,
    *,
    run: RunArtifacts,
    tuning: RunArtifacts | None,
    tuned: Artifact | None,
    objective: dict[str, Any],
    costs: dict[str, Any],
    replicates: int,
    folds: int,
    seed: int,
) -> MethodEvaluation:
    """`tuned` is the output of `tune`, and `tuning` the repeat that thresholds are fitted on."""
    scored, goal = ScoredRun(**run), Objective(**objective)
    out.notes = scored.notes + (tuned.notes if tuned else [])  # not the tuning run's
    splits = SpeakerSplits(scored, ScoredRun(**tuning) if tuning else None, folds=folds, seed=seed)
    evaluator = goal.evaluator(
        scored.decisions.label, scored.trials.open_set, scored.speakers, replicates, seed
    )
    if evaluator.unusable and not (evaluator.misidentified and len(evaluator.nontargets)):
        raise ScorenormError(f"{evaluator.unusable} Check the trials' labels or the protocol.")
    metrics = {Candidate(m, k): np.array(v) for m, k, v in tuned.json("metrics")} if tuned else {}
    return MethodEvaluation(splits, evaluator, goal, Costs(**costs), metrics)
