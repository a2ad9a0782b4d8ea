"""An affine map from scores to natural log-likelihood ratios."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.calibration.logistic import fit_llr, subsample
from scorenorm.store.fitted import Fitted

RIDGE = 0.1  # only keeps the slope finite where the classes do not overlap


@dataclass(frozen=True, eq=False)
class Calibrator(Fitted):
    slope: float
    offset: float

    @classmethod
    def fit(cls, target_scores: Vector, nontarget_scores: Vector) -> Self:
        tables = (s[subsample(np.arange(len(s))), None] for s in (target_scores, nontarget_scores))
        (slope,), offset = fit_llr(*tables, ridge=RIDGE)
        return cls(float(slope), offset)

    def apply(self, scores: Vector | float) -> Vector:
        return self.slope * np.asarray(scores, np.float64) + self.offset
