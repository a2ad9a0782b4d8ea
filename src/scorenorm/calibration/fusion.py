"""A weighted sum of named inputs that gives natural log-likelihood ratios."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Matrix, Vector
from scorenorm.calibration.logistic import fit_llr
from scorenorm.store.fitted import Fitted

RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class Fusion(Fitted):
    inputs: NDArray[np.str_]
    weights: Vector
    offset: float

    @classmethod
    def fit(cls, inputs: Sequence[str], targets: Matrix, nontargets: Matrix) -> Self:
        """`targets` and `nontargets` are (trials, inputs)."""
        return cls(np.array(inputs), *fit_llr(targets, nontargets, ridge=RIDGE))

    def apply(self, values: Mapping[str, Vector | float]) -> Vector:
        """`values` holds each input's value for one trial, or for many."""
        weighted = zip(self.inputs.tolist(), self.weights, strict=True)
        return sum((w * np.asarray(values[name]) for name, w in weighted), np.array(self.offset))
