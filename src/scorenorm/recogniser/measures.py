"""The quality measures that a bundle's fusion weighs, for its models and for new calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.backends.condition_axes import project
from scorenorm.calibration.inputs import DURATION, VECTOR_LENGTH, FusionInput, log_duration
from scorenorm.calibration.ranges import FittedRange
from scorenorm.errors import ScorenormError, warn
from scorenorm.store.artifact import Artifact
from scorenorm.store.fitted import Fitted
from scorenorm.systems.embeddings.groups import mean_vector
from scorenorm.systems.scorer import Call


@dataclass(frozen=True, eq=False)
class Measures(Fitted):
    """One column per measure. Cohort means are not among them: they come with the scores."""

    names: NDArray[np.str_]  # of a `FusionInput` without its side
    of_models: Matrix  # NaN in a column that is used only for tests
    of_sample: Matrix
    typical: Matrix  # the benchmark's medians, for models and then for tests
    # The benchmark's lowest and highest values, as (models or tests, measures, 2).
    ranges: NDArray[np.floating] | None = None

    @classmethod
    def fit(
        cls, names: Sequence[str], of_models: Matrix, of_tests: Matrix, sample: Indices
    ) -> Self:
        """From all of the benchmark's models and tests. It keeps the tests in `sample`."""
        typical = np.array([np.median(side, axis=0) for side in (of_models, of_tests)])
        ranges = np.array([_ends(side) for side in (of_models, of_tests)])
        return cls(np.array(names, str), of_models, of_tests[sample], typical, ranges)

    @classmethod
    def load(cls, artifact: Artifact, name: str) -> Self:
        stored = super().load(artifact, name)
        if stored.ranges is not None:
            return stored
        # Version 0.1.0 stored no ranges. Outside an open set it kept only the tests' medians.
        models, tests = (
            _ends(np.vstack([values, median]))
            for values, median in zip(
                (stored.of_models, stored.of_sample), stored.typical, strict=True
            )
        )
        if not len(stored.of_sample):
            for column, each in enumerate(stored.inputs):
                median = stored.typical[1, column]
                tests[column] = FittedRange.guessed(each.measure, median, models[column])[1:]
        return replace(stored, ranges=np.array([models, tests]))

    @cached_property
    def inputs(self) -> list[FusionInput]:
        return list(map(FusionInput.named, self.names.tolist()))

    @cached_property
    def details(self) -> list[str]:
        """The measures that a caller gives."""
        return sorted({each.measure.lower() for each in self.inputs if not each.of_vectors})

    def of(
        self,
        calls: Sequence[Mapping[str, Call]],
        details: Mapping[str, Any],
        axes: Mapping[str, Matrix],
        *,
        model: bool,
    ) -> Vector:
        """Of one test, or of a model's enrolment. Each call is as every system has read it."""
        known = {"condition", DURATION, *self.details}
        if unknown := details.keys() - known:
            if span := unknown & {"channel", "start", "end", "rate"}:
                raise ScorenormError(f"give `{min(span)}` to a `Recording`, and pass that.")
            taken = ", ".join(sorted(known))
            raise ScorenormError(f"this bundle does not use `{min(unknown)}`. It takes: {taken}.")
        values = self.typical[0 if model else 1].copy()
        for column, each in enumerate(self.inputs):
            if np.isnan(values[column]):
                continue
            if (value := _measured(each, calls, details, axes)) is not None:
                values[column] = self._in_range(column, value, calls, model=model)
                continue
            median = np.exp(values[column]) if each.measure == DURATION else values[column]
            warn(
                f"This bundle weighs each {'enrolment' if model else 'test'}'s {each.measure}. "
                f"Where none is given it takes the benchmark's median, {median:.3g}, and the "
                "threshold may be off."
            )
        return values

    def _in_range(
        self, column: int, value: float, calls: Sequence[Mapping[str, Call]], *, model: bool
    ) -> float:
        """Refuses a value far outside the benchmark's range, and limits any other to near it."""
        models, tests, either = self._fitted[column]
        measure, own = either.measure, models if model else tests
        if self.inputs[column].axis is not None:  # it has no unit, and `condcal` limits it
            return value
        # An enrolment may be of a single call, and tests that are all alike show no spread.
        known = either if model or (own.low == own.high and measure != DURATION) else own
        heard = _seconds_heard(calls)
        if measure == DURATION and value > known.high:
            # Length is no fault where the audio bears it out, or where many samples add up to it.
            if not heard or value > log_duration(2 * heard):
                known.require_near(max(known.high, value - np.log(len(calls))))
        elif measure != VECTOR_LENGTH or not heard:
            known.require_near(value)
        return own.limited(value)

    @cached_property
    def _fitted(self) -> list[list[FittedRange]]:
        """Each measure's range for the models, for the tests, and for both."""
        assert self.ranges is not None
        return [
            [
                FittedRange(each.measure, *ends.tolist())
                for ends in (*sides, _ends(sides.reshape(-1, 1))[0])
            ]
            for each, sides in zip(self.inputs, self.ranges.swapaxes(0, 1), strict=True)
        ]

    def keeping(self, models: Mask, tests: Mask) -> Self:
        return replace(self, of_models=self.of_models[models], of_sample=self.of_sample[tests])


def _ends(values: Matrix) -> Matrix:
    """Each column's lowest and highest number, as (columns, 2)."""
    return np.stack([np.fmin.reduce(values), np.fmax.reduce(values)], axis=1)


def _seconds_heard(calls: Sequence[Mapping[str, Call]]) -> float:
    """Zero for vectors."""
    return sum(max(each.seconds for each in call.values()) for call in calls)


def _measured(
    measure: FusionInput,
    calls: Sequence[Mapping[str, Call]],
    details: Mapping[str, Any],
    axes: Mapping[str, Matrix],
) -> float | None:
    if measure.of_vectors:
        vectors = np.array([call[measure.system].vector for call in calls])
        if measure.axis is None:
            return float(np.linalg.norm(vectors, axis=1).mean())
        return float(project(axes[measure.system], mean_vector(vectors)[None])[0, measure.axis])
    name = measure.measure.lower()
    value = details.get(name)
    if value is None and name == DURATION:
        value = _seconds_heard(calls) or None
    if value is None:
        return None
    if not isinstance(value, int | float | np.number) or not np.isfinite(value):
        raise ScorenormError(f"the {name} is {value!r}. Give a number.")
    if name == DURATION and value <= 0:
        raise ScorenormError(f"the duration is {value}. Give it in seconds, above zero.")
    return float(log_duration(float(value)) if name == DURATION else value)
