"""A run's trials by their pair of enrolment and test conditions, named or simulated."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.errors import warn
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Decisions

Pair = tuple[str, str]  # the enrolment's condition and the test's
CLEAN = "clean"  # the speech as it is, beside simulated conditions
MOST_CONDITIONS = 50


@dataclass(frozen=True, eq=False)
class ConditionPairs:
    """Trials are numbered through the run's own and then those of each of its stressed runs.

    In an open set, the enrolment's condition is that of the winning model.
    """

    names: list[Pair]
    named: int  # the first so many pairs divide the run's own trials
    of_trial: Indices
    labels: Indices

    @classmethod
    def of(
        cls, trials: Trials, decisions: Decisions, stressed: Mapping[Pair, Decisions]
    ) -> Self | None:
        """None if all trials are in one pair, as far as is known."""
        sides = trials.models.conditions, trials.tests.conditions
        names, of_trial = [(CLEAN, CLEAN)], np.zeros(len(decisions.label), np.int16)
        simulated = list(stressed)
        if any(len(set(side)) > 1 for side in sides):
            (enrol, of_models), (test, of_tests) = map(_coded, sides)
            names = list(product(enrol, test))
            of_trial = of_models[decisions.model] * len(test) + of_tests[decisions.test]
            renamed = {name: f"{name} (simulated)" for name in enrol + test} | {
                CLEAN: "as recorded"
            }
            simulated = [(renamed.get(e, e), renamed.get(t, t)) for e, t in stressed]
        elif not stressed:
            return None
        parts = [
            np.full(len(each.label), place, np.int16)
            for place, each in enumerate(stressed.values(), len(names))
        ]
        labels = np.concatenate([each.label for each in (decisions, *stressed.values())])
        return cls(names + simulated, len(names), np.concatenate([of_trial, *parts]), labels)

    def __len__(self) -> int:
        return len(self.names)

    def count(self, trials: Indices | Mask) -> Indices:
        """How many of these trials each pair has."""
        return np.bincount(self.of_trial[trials], minlength=len(self))

    @cached_property
    def trials(self) -> list[Indices]:
        """Of each pair."""
        ends = np.bincount(self.of_trial, minlength=len(self)).cumsum()
        return np.split(self.of_trial.argsort(kind="stable"), ends[:-1])


def _coded(conditions: Sequence[str]) -> tuple[list[str], Indices]:
    cells = [each or "unknown" for each in conditions]
    if len(counts := Counter(cells)) > MOST_CONDITIONS:
        warn(
            f"There are over {MOST_CONDITIONS} conditions. The commonest are judged one by one, "
            "and the rest together, as `other`."
        )
        kept = set(sorted(counts, key=lambda name: (-counts[name], name))[:MOST_CONDITIONS])
        cells = [each if each in kept else "other" for each in cells]
    names, codes = np.unique(cells, return_inverse=True)
    return names.tolist(), codes.astype(np.int16)
