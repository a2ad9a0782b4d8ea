"""How the benchmark's models score the sample. Every newcomer is measured against this."""

from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.store.fitted import Fitted

QUANTILES = np.linspace(0, 1, 1001)


@dataclass(frozen=True, eq=False)
class Reference(Fitted):
    rate: float  # the false alarms that one model may draw
    level: float  # the score that the models' non-targets pass at that rate
    ceiling: float  # the threshold at the time, which may be higher for the sake of conditions
    # The same level in units of a model's own upper deviation, without and with `LEEWAY`.
    deviations: Vector
    tail: Vector  # the mean and deviation of a normal tail for the non-targets
    # At `QUANTILES`. The sample may have no targets, and then theirs are NaN.
    targets: Vector
    nontargets: Vector
    raw_targets: Vector
    raw_nontargets: Vector
    own_standing: float  # see `voices.standing`: from here on, a voice is the model's own


def at(quantiles: Vector, share: float) -> float:
    return float(np.interp(share, QUANTILES, quantiles))


def quantiles_of(scores: Vector) -> Vector:
    return np.quantile(scores, QUANTILES) if len(scores) else np.full(len(QUANTILES), np.nan)
