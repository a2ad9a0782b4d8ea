"""What each fitted row draws on: `fused`, `qmf`, and every row of a fusion of systems."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.calibration.inputs import (
    COHORT_MEAN,
    TEST_DURATION,
    VECTOR_LENGTH,
    FusionInput,
    log_duration,
)
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.norms.catalogue import FUSED, QMF
from scorenorm.store.artifact import Artifact

SIZES_PER_METHOD = 4  # neighbouring sizes say nearly the same


class InputSource:
    """The scores and quality measures of some systems on the same trials. A run's own is ""."""

    def __init__(self, systems: Mapping[str, ScoredRun]) -> None:
        self._systems, self._first = systems, next(iter(systems.values()))
        self._measures: dict[FusionInput, Sequence[Vector]] = {}
        for system, run in systems.items():
            if run.quality:
                self._measures |= _stored_measures(run.quality, system)
        models, seconds = self._first.trials.models, self._first.trials.tests.seconds
        if not self._first.quality and min(seconds) > 0:
            self._measures[TEST_DURATION] = np.zeros(len(models)), log_duration(seconds)

    def offered(self) -> Iterator[FusionInput]:
        for system, run in self._systems.items():
            if not run.methods:  # the raw scores, of which no job has made a copy
                yield FusionInput("none", None, system)
            for method in sorted(run.methods):
                yield from (FusionInput(method, size, system) for size in run.methods[method].sizes)
        yield from self._measures

    def values(self, inputs: Sequence[FusionInput], trials: Indices) -> dict[str, Vector]:
        model, test = self._first.decisions.model[trials], self._first.decisions.test[trials]
        values = {}
        for each in inputs:
            if each.method:
                values[each.name] = self._systems[each.system].scores(each.method, each.size)[
                    trials
                ]
            else:
                of_models, of_tests = self._measures[each]
                values[each.name] = each.of_sides(of_models[model], of_tests[test])
        return values


def _stored_measures(quality: Artifact, system: str) -> dict[FusionInput, list[Vector]]:
    """Each measure's values for the models and for the tests."""
    measures: dict[FusionInput, list[Vector]] = {}
    for index, (measure, size, sides) in enumerate(quality.json("measures")):
        values = [quality.array(f"{index}/{side}") for side in ("models", "tests")]
        owner = system if measure in (COHORT_MEAN, VECTOR_LENGTH) else ""
        measures |= {FusionInput("", size, owner, measure, side): values for side in sides}
    return measures


def inputs_by_size(
    method: str, offered: Sequence[FusionInput], systems: int
) -> dict[int | None, list[FusionInput]]:
    """The inputs of the method at each size that all the systems offer."""
    scores = [each for each in offered if each.method]
    measures = [each for each in offered if each.measure]
    if method == FUSED:
        sizes: dict[tuple[str, str], list[int | None]] = {}
        for each in scores:
            sizes.setdefault((each.system, each.method), []).append(each.size)
        spread = [each for each in scores if each.size in _spread(sizes[each.system, each.method])]
        # Cohort means at different sizes are nearly the same measure, so the middle one will do.
        middle = {
            system: of_method[(len(of_method) - 1) // 2]
            for (system, name), of_method in sizes.items()
            if name == "asnorm1"
        }
        kept = [each for each in measures if each.size in (None, middle.get(each.system))]
        return {None: spread + kept} if spread else {}
    by_size: dict[int | None, list[FusionInput]] = {}
    for each in scores:
        if each.method == ("asnorm1" if method == QMF else method):
            by_size.setdefault(each.size, []).append(each)
    return {
        size: inputs + [each for each in measures if method == QMF and each.size in (None, size)]
        for size, inputs in by_size.items()
        if len(inputs) == systems
    }


def _spread(sizes: list[int | None]) -> list[int | None]:
    """A few sizes, evenly spaced on a log scale from the smallest to the largest."""
    if len(sizes) <= SIZES_PER_METHOD:
        return sizes
    logs = np.log(np.array(sizes, float))
    wanted = np.linspace(logs.min(), logs.max(), SIZES_PER_METHOD)
    return [sizes[i] for i in np.unique(np.abs(logs - wanted[:, None]).argmin(axis=1))]
