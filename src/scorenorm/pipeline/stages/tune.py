"""What the experiment named by `tune_on` says of each row of one system and variant."""

from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np

from scorenorm.evaluation import tuning as checks
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.scored_run import RunArtifacts, ScoredRun
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter


def tune(
    out: ArtifactWriter,
    *,
    runs: list[RunArtifacts],
    tunings: list[RunArtifacts],
    outsiders: dict[str, list[Artifact]],
    objective: dict[str, Any],
    uses_cohort: bool,
    other_files: bool,
) -> None:
    """Stores each row's metrics on the mean of `tunings`, the repeats of the tuning experiment.

    `runs` are this experiment's repeats, and `outsiders` both sides' world and cohort speech.
    With `other_files`, the two sides read their scores or vectors from different files.
    """
    out.notes = []  # what the tuning runs left out is reported with them
    protocols = ([Trials.load(run["protocol"]) for run in side] for side in (runs, tunings))
    for ours, theirs in product(*protocols):
        checks.refuse_overlap(ours, theirs)
        checks.warn_of_another_watchlist(ours, theirs)
    pair = ScoredRun(**runs[0]), ScoredRun(**tunings[0])
    checks.refuse_another_scale(*pair, outsiders, uses_cohort=uses_cohort, other_files=other_files)

    by_row = defaultdict(list)
    for run in (ScoredRun(**each) for each in tunings):
        evaluator = Objective(**objective).evaluator(run.decisions.label, run.trials.open_set)
        for row in [] if evaluator.unusable else run.rows:
            by_row[row].append(evaluator.estimate(run.scores(*row))[:, 0])
    rows = [row for row, repeats in by_row.items() if len(repeats) == len(tunings)]
    out.json("metrics", [[*row, np.mean(by_row[row], axis=0).tolist()] for row in rows])
