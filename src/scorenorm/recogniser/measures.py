"""The quality measures that a bundle's fusion weighs, for its models and for new calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.calibration.inputs import DURATION, VECTOR_LENGTH, FusionInput, log_duration
from scorenorm.errors import ScorenormError, warn
from scorenorm.store.fitted import Fitted
from scorenorm.systems.scorer import Call


@dataclass(frozen=True, eq=False)
class Measures(Fitted):
    """One column per measure. Cohort means are not among them: they come with the scores."""

    names: NDArray[np.str_]  # of a `FusionInput` without its side
    of_models: Matrix  # NaN in a column that is used only for tests
    of_sample: Matrix
    typical: Matrix  # the benchmark's medians, for models and then for tests

    @cached_property
    def inputs(self) -> list[FusionInput]:
        return list(map(FusionInput.named, self.names.tolist()))

    def of(
        self, calls: Sequence[Mapping[str, Call]], details: Mapping[str, Any], *, model: bool
    ) -> Vector:
        """Of one test, or of a model's enrolment. Each call is as every system has read it."""
        known = {"condition", DURATION, *(each.measure.lower() for each in self.inputs)}
        if unknown := details.keys() - known:
            taken = ", ".join(sorted(known - {VECTOR_LENGTH}))
            raise ScorenormError(f"this bundle does not use `{min(unknown)}`. It takes: {taken}.")
        values = self.typical[0 if model else 1].copy()
        for column, each in enumerate(self.inputs):
            if np.isnan(values[column]):
                continue
            if (value := _measured(each, calls, details)) is not None:
                values[column] = value
                continue
            median = np.exp(values[column]) if each.measure == DURATION else values[column]
            warn(
                f"This bundle weighs each {'enrolment' if model else 'test'}'s {each.measure}. "
                f"Where none is given it takes the benchmark's median, {median:.3g}, and the "
                "threshold may be off."
            )
        return values

    def keeping(self, models: Mask, tests: Mask) -> Self:
        return replace(self, of_models=self.of_models[models], of_sample=self.of_sample[tests])


def _measured(
    measure: FusionInput, calls: Sequence[Mapping[str, Call]], details: Mapping[str, Any]
) -> float | None:
    if measure.measure == VECTOR_LENGTH:
        vectors = [call[measure.system].vector for call in calls]
        return float(np.linalg.norm(np.array(vectors), axis=1).mean())
    name = measure.measure.lower()
    value = details.get(name)
    if value is None and name == DURATION:
        value = sum(max(each.seconds for each in call.values()) for call in calls) or None
    if value is None:
        return None
    if not isinstance(value, int | float | np.number) or not np.isfinite(value):
        raise ScorenormError(f"the {name} is {value!r}. Give a number.")
    if name == DURATION and value <= 0:
        raise ScorenormError(f"the duration is {value}. Give it in seconds, above zero.")
    return float(log_duration(float(value)) if name == DURATION else value)
