"""What each input of a `Fusion` is, so that a service can compute it for a new call."""

import json
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Vector

# The built-in quality measures. Any other is a column of the speakers table or manifest.
DURATION = "duration"  # see `log_duration`
VECTOR_LENGTH = "vector_length"  # before the back end; a model's is the mean over its vectors
COHORT_MEAN = "cohort_mean"  # see `norms.evidence.cohort_means`
AXIS = "condition_axis_"  # and its number from 0; see `backends.condition_axes`
BOTH = "both"  # the side of a measure that is read for the model and the test, and not weighed


class FusionInput(NamedTuple):
    """Either a method's score at one cohort size, or a quality measure of the trial."""

    method: str = ""
    size: int | None = None  # of the method, or of COHORT_MEAN
    system: str = ""  # blank for the fusion's own system, and for what no system changes
    measure: str = ""
    side: str = ""  # of a measure: "test", BOTH, or the "least" or "greatest" of the two

    @property
    def name(self) -> str:
        """As `Fusion.inputs` holds it. JSON, since users' names may hold any character."""
        return json.dumps(self)

    @classmethod
    @cache  # a service asks for the same few at every call
    def named(cls, name: str) -> Self:
        return cls(*json.loads(name))

    @property
    def axis(self) -> int | None:
        number = self.measure.removeprefix(AXIS)
        return int(number) if number != self.measure and number.isdecimal() else None

    @property
    def of_vectors(self) -> bool:
        """Whether it is measured on a system's vectors, so that no caller gives it."""
        return self.measure == VECTOR_LENGTH or self.axis is not None

    def of_sides(self, of_model: Vector, of_test: Vector) -> Vector:
        """A measure's value for each trial, from those of its model and its test."""
        if self.side == "test":
            return of_test
        return (np.minimum if self.side == "least" else np.maximum)(of_model, of_test)


TEST_DURATION = FusionInput(measure=DURATION, side="test")


def log_duration(seconds: Vector | list[float] | float) -> Vector:
    """The value of the measure `duration`. Rounded, so that equal segments do not differ."""
    return np.log(np.maximum(np.asarray(seconds).round(1), 0.1))
