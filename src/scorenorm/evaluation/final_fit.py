"""The calibration, threshold and fusion that are published for a row, and that a bundle holds."""

from typing import Any

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError
from scorenorm.evaluation.safety import SafetyRule
from scorenorm.evaluation.scored_run import Candidate, ScoredRun
from scorenorm.metrics.summary import FEWEST_FALSE_ALARMS, too_few_for_rate
from scorenorm.norms.catalogue import LEARNT
from scorenorm.scores import NONTARGET, TARGET


def fit_row(
    run: ScoredRun,
    tuning: ScoredRun | None,
    method: str,
    size: int | None,
    false_alarm_rate: float,
) -> tuple[Calibrator, Threshold, Fusion | None]:
    """Fit on all speakers of the tuning run or, without one, of the run itself.

    If the method is itself fitted, the calibrator and the threshold are for the scores of the
    returned `Fusion`, not for the held-out scores that the run stores. With too few non-targets
    for the rate (see `too_few_for_rate`), the threshold lies just above the highest of them.
    """
    row, source = Candidate(method, size), tuning or run
    if row not in run.rows:
        raise ScorenormError(f"the run has no scores of {row}. {run.unfitted}".strip())
    if row not in source.rows and run.fusion(row) is None:
        raise ScorenormError(
            f"the experiment named by `tune_on` has no {row} to set a threshold on. "
            "Give both experiments the same `cohort_sizes`."
        )
    if method in LEARNT and run.fusion(row) is None:
        raise ScorenormError(f"these results hold no weights of `{method}`. Run the config again.")
    scores, labels = run.training_scores(row, source), source.decisions.label
    targets, nontargets = scores[labels == TARGET], scores[labels == NONTARGET]
    if not len(targets):
        raise ScorenormError("there is no target trial to calibrate on. Check the trials' labels.")
    _, threshold = fit_thresholds(run, source, row, false_alarm_rate)
    return Calibrator.fit(targets, nontargets), threshold, run.fusion(row)


def fit_thresholds(
    run: ScoredRun, source: ScoredRun, row: Candidate, rate: float
) -> tuple[Threshold, Threshold]:
    """For the rate on the source's trials, and then raised until it holds in all its conditions."""
    held_out = row in source.rows
    scores = source.scores_in_pairs(row) if held_out else run.training_scores(row, source)
    if held_out and run.fusion(row):
        # Weights push down the very non-targets that they were fitted on, so new ones score higher.
        scores = _on_scale_of(run.training_scores(row, source), scores)
    if source.pairs and len(scores) < len(source.pairs.labels):
        raise ScorenormError(
            f"the experiment named by `tune_on` has not tried {row} under its `stress`. Give both "
            "experiments the same `methods`."
        )
    if source.pairs:
        standing = SafetyRule(source.pairs, rate).standing(scores)
        return Threshold(standing.unraised), Threshold(standing.threshold)
    threshold = Threshold.fit(scores[source.decisions.label == NONTARGET], rate)
    return threshold, threshold


def _on_scale_of(reference: Vector, scores: Vector) -> Vector:
    """With the same mean and deviation on the trials of `reference`, which come first.

    Both are clipped, so that one wild score decides neither.
    """
    both = scores[: len(reference)], reference
    own, other = (each.clip(*np.quantile(each, [0.02, 0.98])) for each in both)
    return (scores - own.mean()) * (other.std() / own.std() if own.std() else 1) + other.mean()


def published_fit(
    run: ScoredRun, tuning: ScoredRun | None, row: Candidate, false_alarm_rate: float
) -> tuple[dict[str, Any], str]:
    """The columns `threshold`, `slope` and `offset`, and a note on the threshold."""
    try:
        calibrator, threshold, _ = fit_row(run, tuning, *row, false_alarm_rate)
    except ScorenormError as obstacle:
        return {}, f"No threshold: {obstacle}"
    columns = {"slope": calibrator.slope, "offset": calibrator.offset}
    nontargets = int(((tuning or run).decisions.label == NONTARGET).sum())
    if shortage := too_few_for_rate(nontargets, false_alarm_rate):
        return columns, f"No threshold: {shortage}"
    note = ""
    if (passing := nontargets * false_alarm_rate) < FEWEST_FALSE_ALARMS:
        note = f"The threshold is rough: only {passing:.0f} of {nontargets:,} non-targets pass it."
    return columns | {"threshold": threshold.value}, note
