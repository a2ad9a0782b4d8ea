"""A weighted sum of named inputs that gives natural log-likelihood ratios."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.calibration.inputs import FusionInput
from scorenorm.calibration.logistic import fit_llr
from scorenorm.store.fitted import Fitted

RIDGE = 1.0


class Values(Protocol):
    """Each input's value for one trial, or for many, by its name."""

    def __getitem__(self, name: str, /) -> Vector | float: ...


@dataclass(frozen=True, eq=False)
class Fusion(Fitted):
    """weights · x + offset, plus (scaled · x)(scaling · x) if quality measures scale the score."""

    inputs: NDArray[np.str_]
    weights: Vector
    offset: float
    scaled: Vector | None = None  # zero for the measures
    scaling: Vector | None = None  # zero for the scores

    @classmethod
    def fit(
        cls, inputs: Sequence[str], targets: Matrix, nontargets: Matrix, scale: Mask | None = None
    ) -> Self:
        """`targets` and `nontargets` are (trials, inputs). `scale` marks the measures that scale.

        They scale one combination of the scores, taken from a first fit without products. That
        costs one weight per measure, where all products would cost one per measure and score.
        """
        weights, offset = fit_llr(targets, nontargets, ridge=RIDGE)
        if scale is None or not scale.any():
            return cls(np.array(inputs), weights, offset)
        scaled = np.where(scale, 0, weights)
        # Centred, or each product would nearly repeat its two factors.
        centre = (targets.mean(axis=0) + nontargets.mean(axis=0)) / 2
        tables = (
            np.hstack([x, ((x - centre) @ scaled)[:, None] * (x - centre)[:, scale]])
            for x in (targets, nontargets)
        )
        fitted, offset = fit_llr(*tables, ridge=RIDGE)
        scaling = np.zeros(len(scale))
        weights, scaling[scale] = np.split(fitted, [len(scale)])
        weights -= scaled * (scaling @ centre) + scaling * (scaled @ centre)
        offset += float((scaled @ centre) * (scaling @ centre))
        return cls(np.array(inputs), weights, offset, scaled, scaling)

    @property
    def given(self) -> list[FusionInput]:
        """What `apply` must be given."""
        return list(map(FusionInput.named, self.inputs.tolist()))

    def apply(self, values: Values) -> Vector:
        def weighted(weights: Vector) -> Vector:
            terms = zip(self.inputs.tolist(), weights, strict=True)
            return sum((w * np.asarray(values[name]) for name, w in terms), np.array(0.0))

        linear = weighted(self.weights) + self.offset
        if self.scaled is None or self.scaling is None:
            return linear
        return linear + weighted(self.scaled) * weighted(self.scaling)
