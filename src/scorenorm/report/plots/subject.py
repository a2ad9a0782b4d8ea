"""What a plot is drawn from, and what drawing it gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from scorenorm.arrays import Indices, Vector
from scorenorm.evaluation.held_out import held_out_llrs
from scorenorm.evaluation.scored_run import RunArtifacts, ScoredRun
from scorenorm.norms.normalised import Normalised
from scorenorm.report.findings import Findings, RunOutline, of_run, of_system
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
    normalised: dict[str, Artifact]
    tuning: RunArtifacts | None
    folding: dict[str, int]  # the `folds` and `seed` of the evaluation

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

    @cached_property
    def recommended(self) -> Row:
        """The recommendation's row in this repeat; empty if it has no scores."""
        chosen = of_system(self.findings.tables["recommendation"], self.run)
        rows = self.table("eer").dropna(subset="eer_pct").merge(chosen[["method", "cohort_size"]])
        return next(iter(records(rows)), {})

    @cached_property
    def llrs(self) -> dict[str, Vector]:
        """Of the best method and of raw scores, where they can be calibrated."""
        run = ScoredRun(self.protocol, self.raw, self.normalised)
        tuning = ScoredRun(**self.tuning) if self.tuning else None
        found = {
            method: held_out_llrs(run, tuning, method, row["cohort_size"], **self.folding)
            for place, (method, row) in enumerate(self.best.items())
            if place == 0 or method == "none"
        }
        return {method: llrs for method, llrs in found.items() if llrs is not None}

    def scores(self, row: Row) -> tuple[Vector, Vector]:
        """The target and the non-target scores behind a row."""
        method = row["method"]
        scores = Normalised(self.normalised[method], method).scores(row["cohort_size"])
        return scores[self.labels == TARGET], scores[self.labels == NONTARGET]
