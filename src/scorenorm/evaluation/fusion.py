"""The method `fused`: logistic regression over the other methods and the test's duration."""

from dataclasses import replace

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.logistic import subsample
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits

SIZES_PER_METHOD = 4  # neighbouring sizes say nearly the same


def fused_scores(run: ScoredRun, splits: SpeakerSplits) -> Vector:
    """Log-likelihood ratios, each with weights fitted on neither speaker of its trial."""
    rows = [(name, size) for name in sorted(run.methods) for size in _spread(splits.sizes(name))]
    timed = all(min(each.trials.tests.seconds) > 0 for each in (run, splits.source))

    def inputs(of: ScoredRun, trials: Indices) -> dict[str, Vector]:
        values = {str(row): of.scores(*row)[trials] for row in rows}
        if timed:  # rounded, so that equal segments do not differ by a sample
            seconds = np.maximum(np.round(of.trials.tests.seconds, 1), 0.1)
            values["log_duration"] = np.log(seconds)[of.decisions.test[trials]]
        return values

    fusions, fused = [], np.empty(len(run.decisions.label))
    for split in splits:
        targets, nontargets = subsample(split.targets), subsample(split.nontargets)
        seen = inputs(splits.source, np.concatenate([targets, nontargets]))
        table = np.column_stack(list(seen.values()))
        fusions.append(Fusion.fit(list(seen), *np.split(table, [len(targets)])))
    if len(fusions) > 1:
        fusions = _aligned(fusions, inputs(run, subsample(np.arange(len(fused)))))
    for fusion, split in zip(fusions, splits, strict=True):
        fused[split.held_out] = fusion.apply(inputs(run, split.held_out))
    return fused


def _aligned(fusions: list[Fusion], sample: dict[str, Vector]) -> list[Fusion]:
    """Give all fits the same mean and deviation on a sample of trials, which takes no labels.

    A fit's own offset and scale err against the speakers that it left out, and those errors
    would count as the method's once the fits' scores are pooled.
    """
    scores = np.array([fusion.apply(sample) for fusion in fusions])
    # Clipped, so that one wild score does not set a fit's scale.
    scores = scores.clip(*np.quantile(scores, [0.02, 0.98], axis=1, keepdims=True))
    means, deviations = scores.mean(axis=1), scores.std(axis=1)
    scales = np.divide(deviations.mean(), deviations, out=np.ones_like(means), where=deviations > 0)
    return [
        replace(fit, weights=scale * fit.weights, offset=scale * (fit.offset - mean) + means.mean())
        for fit, mean, scale in zip(fusions, means, scales, strict=True)
    ]


def _spread(sizes: list[int | None]) -> list[int | None]:
    """A few sizes, evenly spaced on a log scale from the smallest to the largest."""
    if len(sizes) <= SIZES_PER_METHOD:
        return sizes
    logs = np.log(np.array(sizes, float))
    wanted = np.linspace(logs.min(), logs.max(), SIZES_PER_METHOD)
    return [sizes[i] for i in np.unique(np.abs(logs - wanted[:, None]).argmin(axis=1))]
