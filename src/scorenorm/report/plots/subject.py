"""What a plot is drawn from, and what drawing it gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scorenorm.arrays import Indices, Vector
from scorenorm.evaluation.tables import EerRow
from scorenorm.norms.normalised import Normalised
from scorenorm.report.findings import Findings, RunOutline, of_run
from scorenorm.report.plots.sheet import Sheet
from scorenorm.report.plots.style import Palette
from scorenorm.scores import NONTARGET, TARGET, Decisions
from scorenorm.store.artifact import Artifact


class Drawn(NamedTuple):
    sheet: Sheet
    caption: str


@dataclass(frozen=True)
class Subject:
    """One run of an experiment's first repeat."""

    findings: Findings
    run: RunOutline
    protocol: Artifact
    raw: Artifact
    normalised: Mapping[str, Artifact]

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.run["methods"])

    @cached_property
    def labels(self) -> Indices:
        return Decisions.load(self.raw).label

    @cached_property
    def rows(self) -> list[EerRow]:
        return of_run(self.findings.tables["eer"], self.run)

    @cached_property
    def best(self) -> dict[str, EerRow]:
        """Each method that has scores, at its best size by the objective; the best method first."""
        by_key = {(row["method"], row["cohort_size"]): row for row in self.rows}
        best = of_run(self.findings.tables["best"], self.run)
        figures = [(row["value"], row) for row in best if row["value"] is not None]
        return {
            row["method"]: by_key[row["method"], row["cohort_size"]]
            for _, row in sorted(figures, key=lambda figure: figure[0])
        }

    def scores(self, row: EerRow) -> tuple[Vector, Vector]:
        """The target and the non-target scores behind a row."""
        scores = Normalised(self.normalised[row["method"]]).scores(row["cohort_size"])
        return scores[self.labels == TARGET], scores[self.labels == NONTARGET]
