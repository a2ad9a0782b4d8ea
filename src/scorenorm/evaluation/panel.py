"""The rows of one system and variant, in one repeat or as the mean of several."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypedDict

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.evaluation.contrast import Contrast, Estimate, against_picked
from scorenorm.evaluation.objective import UNITS, Objective
from scorenorm.store.artifact import Artifact


class RunOutline(TypedDict):
    system: str
    variant: str
    protocol_variant: str
    repeat: int
    system_settings: dict[str, Any]
    protocol_settings: dict[str, Any]


class Row(NamedTuple):
    method: str
    size: int | None

    def __str__(self) -> str:
        return self.method if self.size is None else f"{self.method} (K = {self.size})"


BASELINE = Row("none", None)


class Panel:
    """Holds the rows that have a figure in every one of the evaluations."""

    def __init__(self, run: RunOutline, evaluations: Sequence[Artifact]) -> None:
        self.run, self.evaluations = run, evaluations
        self.facts = [each.json("facts") for each in evaluations]
        self.obstacle: str = next(filter(None, (each["obstacle"] for each in self.facts)), "")
        places = [{Row(*row): i for i, row in enumerate(each.json("rows"))} for each in evaluations]
        self.rows = [row for row in places[0] if all(row in each for each in places)]
        self._estimates: dict[Row, Matrix] = {}
        if self.rows:
            total = sum(
                self._drawn(evaluation.array("estimates")[[place[row] for row in self.rows]])
                for evaluation, place in zip(evaluations, places, strict=True)
            )
            self._estimates = dict(zip(self.rows, np.divide(total, len(places)), strict=True))

    def of(self, *methods: str) -> list[Row]:
        return [row for row in self.rows if row.method in methods]

    def estimate(self, row: Row, figure: int) -> Estimate:
        return self._named(str(row), self._estimates[row], figure)

    def stored(self, name: str, figure: int) -> Estimate:
        """An estimate that the evaluations hold beside their rows."""
        mean = np.mean([self._drawn(each.array(name)) for each in self.evaluations], axis=0)
        return self._named(name.replace("_", " "), mean, figure)

    def against_best(self, objective: Objective) -> tuple[Row, dict[Row, Contrast]]:
        """The best row, and each row less it."""
        best = self.rows[objective.best(np.array([self._estimates[r][:, 0] for r in self.rows]))]
        estimates = {row: self.estimate(row, objective.figure) for row in self.rows}
        contrasts = against_picked(list(estimates.values()), estimates[best])
        return best, dict(zip(self.rows, contrasts, strict=True))

    @cached_property
    def _scarcest(self) -> int:
        """The trials of the smaller class."""
        return min(sum(each[name] for each in self.facts) for name in ("n_target", "n_nontarget"))

    def _drawn(self, estimates: Matrix) -> Matrix:
        return estimates[..., :1] if self.obstacle else estimates

    def _named(self, name: str, estimate: Matrix, figure: int) -> Estimate:
        value, draws = float(estimate[figure, 0]), estimate[figure, 1:]
        widening = max(each["widening"] for each in self.facts)
        step = float(UNITS[figure]) / self._scarcest
        return Estimate(name, value, draws, self.obstacle, step, widening)
