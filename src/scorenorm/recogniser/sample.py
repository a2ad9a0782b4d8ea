"""Who speaks in a bundle's sample of tests, and in which conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask
from scorenorm.store.fitted import Fitted

FEWEST_FALSE_ALARMS = 10  # expected in the sample; with fewer, the true rate may be twice as high
FEWEST_STRANGERS = 10
FEWEST_IN_CONDITION = 10
# The false alarms of one condition among several may be this many times the wanted rate. Without
# it, the highest of many rough estimates would set the threshold.
LEEWAY = 1.5
_OF_TESTS = ("speakers", "unknown", "conditions", "origins", "folds")


class Origin(IntEnum):
    BENCHMARK = 0
    STRESS = 1
    SERVICE = 2


class Group(NamedTuple):
    """Tests among which the false-alarm rate has to hold."""

    name: str
    tests: Mask
    origin: Origin
    leeway: float


@dataclass(frozen=True, eq=False)
class SampleLabels(Fitted):
    speakers: NDArray[np.str_]  # of each test
    unknown: Mask  # its speaker was not enrolled in the benchmark
    conditions: NDArray[np.str_]
    origins: Indices
    # Tests that are also cohort members have a fold from 0, and are scored without its members.
    folds: Indices
    model_speakers: NDArray[np.str_]  # of each enrolled model, named as in `speakers`
    model_samples: Indices  # how many each model was made from
    # Added to a threshold: for other conditions, and for a fusion fitted on these very tests.
    margin: float = 0.0

    @cached_property
    def strangers(self) -> Mask:
        return self.unknown & ~np.isin(self.speakers, self.model_speakers)

    @cached_property
    def plain(self) -> Mask:
        """The benchmark's own tests."""
        return (self.origins == Origin.BENCHMARK) & (self.folds < 0)

    @cached_property
    def groups(self) -> list[Group]:
        """All the benchmark's tests come first, and then each condition by itself."""
        whole = self.origins == Origin.BENCHMARK
        groups = [Group("benchmark", whole, Origin.BENCHMARK, 1)]
        for origin in Origin:
            own = self.origins == origin
            names, counts = np.unique(self.conditions[own], return_counts=True)
            for name in names[counts >= FEWEST_IN_CONDITION].tolist():
                tests = own & (self.conditions == name)
                if name and not np.array_equal(tests, whole):
                    leeway = 1 if origin == Origin.SERVICE else LEEWAY
                    groups.append(Group(name, tests, origin, leeway))
        return groups

    def people(self, tests: Mask | Indices) -> int:
        return len(np.unique(self.speakers[tests]))

    def with_tests(
        self,
        speakers: Sequence[str],
        condition: str,
        origin: Origin,
        folds: Indices | int = -1,
    ) -> Self:
        unknown = ~np.isin(speakers, self.speakers[~self.unknown])
        unknown &= ~np.isin(speakers, self.model_speakers)
        added = speakers, unknown, condition, origin.value, folds
        joined = {
            name: np.append(getattr(self, name), np.broadcast_to(values, len(speakers)))
            for name, values in zip(_OF_TESTS, added, strict=True)
        }
        return replace(self, **joined)  # type: ignore[arg-type]

    def with_models(self, speakers: Sequence[str], samples: Sequence[int]) -> Self:
        grown = replace(self, model_speakers=np.append(self.model_speakers, speakers))
        return replace(grown, model_samples=np.append(self.model_samples, samples))

    def tests_kept(self, models: Mask) -> Mask:
        """A speaker loses their tests with their last model."""
        gone = np.setdiff1d(self.model_speakers[~models], self.model_speakers[models])
        return ~np.isin(self.speakers, gone)

    def keeping(self, models: Mask, tests: Mask) -> Self:
        kept = {name: getattr(self, name)[tests] for name in _OF_TESTS}
        kept |= {name: getattr(self, name)[models] for name in ("model_speakers", "model_samples")}
        return replace(self, **kept)

    def shortage(self, rate: float) -> str:
        """Says so if the strangers are too few for the wanted rate; otherwise blank."""
        counted = self.strangers & (self.origins != Origin.STRESS)
        tests, people = counted.sum(), self.people(counted)
        if tests * rate >= FEWEST_FALSE_ALARMS and people >= FEWEST_STRANGERS:
            return ""
        return (
            f"The sample of {tests:,} tests by {people:,} strangers is too small for "
            f"{100 * rate:g} % false alarms, so the threshold is rough. Each change to the "
            "watchlist sets it on the safe side, which costs misses. Reach "
            f"{FEWEST_FALSE_ALARMS / rate:,.0f} tests by at least {FEWEST_STRANGERS} strangers, in "
            "the benchmark or with `scorenorm retune`."
        )


def spread_over(places: Indices, most: int) -> Indices:
    """At most that many, at even steps."""
    return places[np.linspace(0, len(places) - 1, min(len(places), most)).astype(int)]
