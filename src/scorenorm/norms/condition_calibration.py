"""`condcal`: a calibration whose slope and offset depend on the conditions of a trial's two sides.

After the idea of Ferrer, McLaren and Brümmer (2022), "A Speaker Verification Backend with Robust
Performance across Conditions", Computer Speech & Language 71.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import BOTH, FusionInput
from scorenorm.calibration.ranges import FittedRange
from scorenorm.norms.evidence import Evidence
from scorenorm.store.artifact import Artifact, ArtifactWriter


@dataclass(frozen=True, eq=False)
class ConditionCalibration:
    """Logistic regression on s, P and s·P. P is the sums and symmetric products of z₁ and z₂."""

    given: Sequence[FusionInput]  # the raw score s, and then the measures that make up z
    axes: Matrix  # by which a service finds z for a new vector
    limits: Matrix  # of z, as (measures, model or test, 2): products grow fast beyond the fit's
    weights: Fusion

    @classmethod
    def fit(
        cls, evidence: Evidence, system: str, measures: Sequence[FusionInput], target: Mask
    ) -> Self:
        own = [m for m in measures if m.side == BOTH and (m.axis is None or m.system == system)]
        given = [FusionInput("none", None, system), *own]
        limits = np.array(
            [[FittedRange.of(m.measure, side).limits for side in evidence.sides(m)] for m in own]
        )
        terms = _terms(evidence, given, limits)
        table = np.column_stack([*terms.values()])
        weights = Fusion.fit([*terms], table[target], table[~target], np.arange(len(terms)) > 0)
        return cls(given, evidence.axes[system], limits, weights)

    def apply(self, evidence: Evidence) -> Vector:
        return self.weights.apply(_terms(evidence, self.given, self.limits))

    def save(self, out: ArtifactWriter, name: str) -> None:
        out.json(f"{name}/given", self.given)
        out.array(f"{name}/axes", self.axes)
        out.array(f"{name}/limits", self.limits)
        self.weights.save(out, name)

    @classmethod
    def load(cls, artifact: Artifact, name: str) -> Self:
        given = [FusionInput(*each) for each in artifact.json(f"{name}/given")]
        axes, limits = (artifact.array(f"{name}/{key}") for key in ("axes", "limits"))
        return cls(given, axes, limits, Fusion.load(artifact, name))


def _terms(evidence: Evidence, given: Sequence[FusionInput], limits: Matrix) -> dict[str, Vector]:
    score, *measures = given
    sides = {
        each.measure: np.clip(evidence.sides(each), ends[:, :1], ends[:, 1:])
        for each, ends in zip(measures, limits, strict=True)
    }
    terms = {"score": evidence[score.name]}
    terms |= {name: model + test for name, (model, test) in sides.items()}
    for a, b in combinations_with_replacement(sides, 2):
        terms[f"{a} * {b}"] = sides[a][0] * sides[b][1] + sides[b][0] * sides[a][1]
    return terms
