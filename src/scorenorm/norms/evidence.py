"""What a learnt method reads of some trials, whether the workflow stored it or a call gave it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.calibration.inputs import FusionInput
from scorenorm.norms.method import MODEL, TEST, Normaliser
from scorenorm.norms.sides import cohort_of, side_rows
from scorenorm.scores import Decisions, RawScores, Rows

# By `FusionInput` without its side: the values of all models, and of all tests.
Measured = dict[FusionInput, Sequence[Vector]]


@dataclass(frozen=True)
class Evidence:
    """Indexed by a `FusionInput`'s name, it gives that input's value for each of `trials`."""

    decisions: Decisions
    raw_of: Callable[[str], RawScores]  # by system, for all decisions; a run's own is ""
    scores_of: Callable[[FusionInput], Vector]  # likewise
    measured: Measured
    counts: tuple[int, int]  # of all models, and of all tests
    code_of: Callable[[str], AbstractContextManager[Any]]  # a plug-in's class, by its name
    axes: Mapping[str, Matrix] = field(default_factory=dict)  # by system; only fitting needs them
    has_quality: bool = True  # or else the tests' duration is the only measure
    trials: Rows = field(default_factory=lambda: slice(None))
    _values: dict[str, Vector] = field(default_factory=dict, init=False)

    @classmethod
    def of_call(
        cls,
        raws: Mapping[str, RawScores],
        normalisers: Mapping[str, Sequence[Normaliser]],
        measured: Mapping[FusionInput, Sequence[Vector]],
        counts: tuple[int, int],
        plugins: Mapping[str, type],
    ) -> Self:
        """From each system's scores of the same decisions."""
        scores = {
            FusionInput(each.name, each.size, system): each.apply(raw)
            for system, raw in raws.items()
            for each in normalisers[system]
        }
        decisions = next(iter(raws.values())).decisions
        sources = raws.__getitem__, scores.__getitem__, dict(measured)
        return cls(decisions, *sources, counts, lambda name: nullcontext(plugins[name]))

    def of(self, trials: Indices) -> Self:
        return replace(self, trials=trials)

    def __getitem__(self, name: str) -> Vector:
        if name not in self._values:
            self._values[name] = self._value(FusionInput.named(name))
        return self._values[name]

    def _value(self, wanted: FusionInput) -> Vector:
        if wanted.method:
            return self.scores_of(wanted)[self.trials]
        return wanted.of_sides(*self.sides(wanted))

    def sides(self, measure: FusionInput) -> tuple[Vector, Vector]:
        """Its value for each trial's model, and for each one's test."""
        if (key := measure._replace(side="")) not in self.measured:  # a call's cohort means
            assert key.size, f"{key} was not measured"
            [models], [tests] = cohort_means(self.raw_of(key.system), [key.size])
            self.measured[key] = models, tests
        models, tests = self.measured[key]
        model, test = self.decisions.model[self.trials], self.decisions.test[self.trials]
        return models[model], tests[test]


def cohort_means(raw: RawScores, sizes: Sequence[int]) -> list[Matrix]:
    """The mean of the K highest cohort scores, as (sizes, models) and (sizes, tests).

    `sizes` must rise. A model or test that no decision uses gets NaN.
    """
    means = []
    for side, count in (MODEL, cohort_of(raw).model_count), (TEST, cohort_of(raw).test_count):
        used = side_rows(raw, side)
        means.append(np.full((len(sizes), count), np.nan))
        means[-1][:, used.rows] = used.top_moments(sizes)[0]
    return means
