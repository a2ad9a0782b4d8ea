"""What a plot is drawn from, and what drawing it gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from scorenorm.arrays import Indices, Vector
from scorenorm.norms.normalised import Normalised
from scorenorm.report.findings import Findings, RunOutline, of_run
from scorenorm.report.frames import records
from scorenorm.report.plots.sheet import Sheet
from scorenorm.report.plots.style import Palette
from scorenorm.scores import NONTARGET, TARGET, Decisions
from scorenorm.store.artifact import Artifact

Drawn = tuple[Sheet, str]  # a plot and its caption
Row = dict[str, Any]  # of eer.csv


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
        return Palette(self.normalised)

    @cached_property
    def labels(self) -> Indices:
        return Decisions.load(self.raw).label

    def table(self, name: str) -> pd.DataFrame:
        return of_run(self.findings.tables[name], self.run)

    @cached_property
    def best(self) -> dict[str, Row]:
        """Each method that has scores, at its best size by the objective; the best method first."""
        keys = ["method", "cohort_size"]
        ranked = self.table("best").dropna(subset="value").sort_values("value", kind="stable")
        return {row["method"]: row for row in records(ranked[keys].merge(self.table("eer")))}

    def scores(self, row: Row) -> tuple[Vector, Vector]:
        """The target and the non-target scores behind a row."""
        method = row["method"]
        scores = Normalised(self.normalised[method], method).scores(row["cohort_size"])
        return scores[self.labels == TARGET], scores[self.labels == NONTARGET]
