"""What each input of a `Fusion` is, so that a service can compute it for a new call."""

import json
from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Vector

DURATION = "duration"


class FusionInput(NamedTuple):
    """Either a method's score at one cohort size, or a quality measure of the trial."""

    method: str = ""
    size: int | None = None
    system: str = ""  # blank for the fusion's own system
    measure: str = ""
    side: str = ""  # of a measure: "test"

    @property
    def name(self) -> str:
        """As `Fusion.inputs` holds it. JSON, since users' names may hold any character."""
        return json.dumps(self)

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(*json.loads(name))


TEST_DURATION = FusionInput(measure=DURATION, side="test")


def log_duration(seconds: Vector | list[float] | float) -> Vector:
    """The value of the measure `duration`. Rounded, so that equal segments do not differ."""
    return np.log(np.maximum(np.round(seconds, 1), 0.1))
