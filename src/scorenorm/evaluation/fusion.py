"""The method `fused`: logistic regression over the other methods and the test's duration."""

from collections.abc import Iterator

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.calibration.logistic import Linear, fit_llr, thinned
from scorenorm.evaluation.other_speakers import OtherSpeakers
from scorenorm.evaluation.scored_run import ScoredRun

SIZES_A_METHOD = 4  # neighbouring sizes say nearly the same
RIDGE = 1.0


def fused_scores(run: ScoredRun, others: OtherSpeakers) -> Vector:
    """Log-likelihood ratios, each with weights fitted on neither speaker of its trial."""
    rows = [(name, size) for name in sorted(run.methods) for size in _spread(others.sizes(name))]
    timed = all(min(each.trials.tests.seconds) > 0 for each in (run, others.source))

    def features(of: ScoredRun) -> Iterator[Vector]:
        yield from (of.scores(*row) for row in rows)
        if timed:  # rounded, so that equal segments do not differ by a sample
            seconds = np.maximum(np.round(of.trials.tests.seconds, 1), 0.1)
            yield np.log(seconds)[of.decisions.test]

    fits, fit_of_trial = [], np.empty(len(run.decisions.label), np.uint8)
    for index, split in enumerate(others.splits()):
        targets, nontargets = thinned(split.targets), thinned(split.nontargets)
        seen = np.concatenate([targets, nontargets])
        table = np.column_stack([feature[seen] for feature in features(others.source)])
        fits.append(fit_llr(table[: len(targets)], table[len(targets) :], ridge=RIDGE))
        fit_of_trial[split.held_out] = index
    if len(fits) > 1:
        sample = thinned(np.arange(len(fit_of_trial)))
        fits = _aligned(fits, np.column_stack([feature[sample] for feature in features(run)]))
    fused = np.array([fit.offset for fit in fits])[fit_of_trial]
    by_feature = np.array([fit.weights for fit in fits]).T
    for feature, weights in zip(features(run), by_feature, strict=True):
        fused += weights[fit_of_trial] * feature
    return fused


def _aligned(fits: list[Linear], table: Matrix) -> list[Linear]:
    """Give all fits the same mean and deviation on the trials of `table`, which takes no labels.

    A fit's own offset and scale err against the speakers that it left out, and those errors
    would count as the method's once the fits' scores are pooled.
    """
    scores = np.array([table @ fit.weights + fit.offset for fit in fits])
    # Clipped, so that one wild score does not set a fit's scale.
    scores = scores.clip(*np.quantile(scores, [0.02, 0.98], axis=1, keepdims=True))
    means, deviations = scores.mean(axis=1), scores.std(axis=1)
    scales = np.divide(deviations.mean(), deviations, out=np.ones(len(fits)), where=deviations > 0)
    return [
        Linear(scale * fit.weights, scale * (fit.offset - mean) + means.mean())
        for fit, mean, scale in zip(fits, means, scales, strict=True)
    ]


def _spread(sizes: list[int | None]) -> list[int | None]:
    """A few sizes, evenly spaced on a log scale from the smallest to the largest."""
    if len(sizes) <= SIZES_A_METHOD:
        return sizes
    logs = np.log(np.array(sizes, float))
    wanted = np.linspace(logs.min(), logs.max(), SIZES_A_METHOD)
    return [sizes[i] for i in np.unique(np.abs(logs - wanted[:, None]).argmin(axis=1))]
