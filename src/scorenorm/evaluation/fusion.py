"""Fit one row of a learnt method: in folds to judge it, and on all speakers to publish it."""

from collections.abc import Sequence

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import FusionInput
from scorenorm.calibration.logistic import subsample
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.norms.evidence import Evidence
from scorenorm.norms.families.learnt import Learnt
from scorenorm.scores import NONTARGET, TARGET

VALUES_AT_ONCE = 20_000_000


class RowFitter:
    """`own` has the run's inputs, and `source` those of the run that fits learn from."""

    def __init__(
        self, method: Learnt, splits: SpeakerSplits, own: Evidence, source: Evidence
    ) -> None:
        self._method, self._splits, self._own, self._source = method, splits, own, source

    def final(self, inputs: Sequence[FusionInput]) -> tuple[Fusion, Vector]:
        """The fit on all of the source's speakers, and its scores on their trials."""
        labels = self._splits.source.decisions.label
        fusion = self._fit(inputs, *(np.flatnonzero(labels == c) for c in (TARGET, NONTARGET)))
        return fusion, _applied(fusion, self._source, inputs, np.arange(len(labels)))

    def held_out(self, inputs: Sequence[FusionInput], final: Fusion) -> Vector:
        """Log-likelihood ratios, each with weights fitted on neither speaker of its trial."""
        trials = np.arange(len(self._splits.run.decisions.label))
        if self._splits.tuning:
            return _applied(final, self._own, inputs, trials)
        fusions = [self._fit(inputs, split.targets, split.nontargets) for split in self._splits]
        scales, shifts = _alignment(fusions, self._own.of(subsample(trials)))
        scores = np.empty(len(trials))
        for fit, fusion in enumerate(fusions):
            served = np.flatnonzero(self._splits.fit_of_trial == fit)
            scores[served] = scales[fit] * _applied(fusion, self._own, inputs, served) + shifts[fit]
        return scores

    def _fit(self, inputs: Sequence[FusionInput], *classes: Indices) -> Fusion:
        targets, nontargets = map(subsample, classes)
        trials = np.concatenate([targets, nontargets])
        return self._method.fit(
            self._source.of(trials), inputs, np.arange(len(trials)) < len(targets)
        )


def _applied(
    fusion: Fusion, source: Evidence, inputs: Sequence[FusionInput], trials: Indices
) -> Vector:
    parts = np.array_split(trials, 1 + len(trials) * len(inputs) // VALUES_AT_ONCE)
    return np.concatenate([fusion.apply(source.of(part)) for part in parts])


def _alignment(fusions: list[Fusion], sample: Evidence) -> tuple[Vector, Vector]:
    """Scales and shifts that give all fits the same mean and deviation, which takes no labels.

    A fit's own offset and scale err against the speakers that it left out, and those errors
    would count as the method's once the fits' scores are pooled.
    """
    scores = np.array([fusion.apply(sample) for fusion in fusions])
    # Clipped, so that one wild score does not set a fit's scale.
    scores = scores.clip(*np.quantile(scores, [0.02, 0.98], axis=1, keepdims=True))
    means, deviations = scores.mean(axis=1), scores.std(axis=1)
    scales = np.divide(deviations.mean(), deviations, out=np.ones_like(means), where=deviations > 0)
    return scales, means.mean() - scales * means
