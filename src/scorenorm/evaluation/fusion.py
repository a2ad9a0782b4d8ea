"""Fit one row of a learnt method: in folds to judge it, and on all speakers to publish it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import FusionInput
from scorenorm.calibration.logistic import subsample
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.norms.evidence import Evidence
from scorenorm.norms.families.learnt import Learnt
from scorenorm.norms.stack import load_fusion
from scorenorm.scores import NONTARGET, TARGET
from scorenorm.store.artifact import Artifact, ArtifactWriter

VALUES_AT_ONCE = 20_000_000


class FoldFits(NamedTuple):
    """One row's fit for each split, with the scale and shift that align it with the others."""

    fusions: list[Fusion]
    scales: Vector
    shifts: Vector

    def held_out(self, evidence: Evidence, fit_of_trial: Indices) -> Vector:
        """Log-likelihood ratios, each with weights fitted on neither speaker of its trial."""
        scores = np.empty(len(fit_of_trial))
        for fit, (fusion, scale, shift) in enumerate(zip(*self, strict=True)):
            served = np.flatnonzero(fit_of_trial == fit)
            scores[served] = scale * applied(fusion, evidence, served) + shift
        return scores

    def save(self, out: ArtifactWriter, name: str) -> None:
        out.array(f"{name}/alignment", [self.scales, self.shifts])
        for fit, fusion in enumerate(self.fusions):
            fusion.save(out, f"{name}/{fit}")

    @classmethod
    def load(cls, artifact: Artifact, name: str) -> Self:
        scales, shifts = artifact.array(f"{name}/alignment")
        return cls(
            [load_fusion(artifact, f"{name}/{n}") for n in range(len(scales))], scales, shifts
        )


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
        return fusion, applied(fusion, self._source)

    def in_folds(self, inputs: Sequence[FusionInput]) -> FoldFits:
        fusions = [self._fit(inputs, split.targets, split.nontargets) for split in self._splits]
        trials = np.arange(len(self._splits.run.decisions.label))
        return FoldFits(fusions, *_alignment(fusions, self._own.of(subsample(trials))))

    def _fit(self, inputs: Sequence[FusionInput], *classes: Indices) -> Fusion:
        targets, nontargets = map(subsample, classes)
        trials = np.concatenate([targets, nontargets])
        return self._method.fit(
            self._source.of(trials), inputs, np.arange(len(trials)) < len(targets)
        )


def applied(fusion: Fusion, source: Evidence, trials: Indices | None = None) -> Vector:
    trials = np.arange(len(source.decisions.label)) if trials is None else trials
    parts = np.array_split(trials, 1 + len(trials) * len(fusion.given) // VALUES_AT_ONCE)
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
