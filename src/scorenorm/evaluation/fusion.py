"""The method `fused`: logistic regression over the other methods and the test's duration."""

from dataclasses import replace

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import TEST_DURATION, FusionInput, log_duration
from scorenorm.calibration.logistic import subsample
from scorenorm.evaluation.scored_run import ScoredRun, fusion_name
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.scores import NONTARGET, TARGET
from scorenorm.store.artifact import ArtifactWriter

TRIALS_AT_ONCE = 1_000_000
SIZES_PER_METHOD = 4  # neighbouring sizes say nearly the same


def fused_scores(out: ArtifactWriter, splits: SpeakerSplits) -> Vector:
    """Log-likelihood ratios, each with weights fitted on neither speaker of its trial.

    Also stores the fit on all of the source's speakers, and its scores on their trials.
    """
    run, source = splits.run, splits.source
    rows = [(name, size) for name in sorted(run.methods) for size in _spread(splits.sizes(name))]
    timed = all(min(each.trials.tests.seconds) > 0 for each in (run, source))

    def inputs(of: ScoredRun, trials: Indices) -> dict[str, Vector]:
        values = {FusionInput(*row).name: of.scores(*row)[trials] for row in rows}
        if timed:
            durations = log_duration(of.trials.tests.seconds)
            values[TEST_DURATION.name] = durations[of.decisions.test[trials]]
        return values

    def fit(*classes: Indices) -> Fusion:
        targets, nontargets = map(subsample, classes)
        seen = inputs(source, np.concatenate([targets, nontargets]))
        return Fusion.fit(list(seen), *np.split(np.column_stack([*seen.values()]), [len(targets)]))

    labels = source.decisions.label
    final = fit(np.flatnonzero(labels == TARGET), np.flatnonzero(labels == NONTARGET))
    final.save(out, fusion_name(None))
    parts = np.array_split(np.arange(len(labels)), 1 + len(labels) // TRIALS_AT_ONCE)
    training = np.concatenate([final.apply(inputs(source, part)) for part in parts])
    out.array(f"{fusion_name(None)}/training_scores", training)
    fused = np.empty(len(run.decisions.label))
    fusions = [fit(*split[:2]) for split in splits] if source is run else [final]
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
