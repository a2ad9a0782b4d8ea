"""What a plot is drawn from, and what drawing it gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from scorenorm.arrays import Indices, Vector
from scorenorm.evaluation.held_out import HeldOut
from scorenorm.evaluation.scored_run import Candidate, RunArtifacts, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.norms.normalised import Normalised
from scorenorm.report.findings import Findings, of_run, of_system
from scorenorm.report.frames import records
from scorenorm.report.outline import RunOutline
from scorenorm.report.plots.sheet import Sheet
from scorenorm.report.plots.style import Palette
from scorenorm.scores import NONTARGET, TARGET, Decisions
from scorenorm.store.artifact import Artifact

Plot = tuple[Sheet, str]  # a plot and its caption
Row = dict[str, Any]  # of eer.csv


@dataclass(frozen=True, eq=False)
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
        """Each method that has scores, at its chosen size; the chosen method first."""
        rows = records(self.findings.chosen_sizes(self.run).merge(self.table("eer")))
        rows.sort(key=lambda row: row[self.findings.metric])
        if self.findings.tuned_on or self.findings.is_for_safety(self.run):
            rows.sort(key=lambda row: row["method"] != self.recommended.get("method"))
        return {row["method"]: row for row in rows}

    @cached_property
    def recommended(self) -> Row:
        """The recommendation's row in this repeat; empty if it has no scores."""
        chosen = of_system(self.findings.tables["recommendation"], self.run)
        rows = self.table("eer").dropna(subset="eer_pct").merge(chosen[["method", "cohort_size"]])
        return next(iter(records(rows)), {})

    @property
    def calibrated(self) -> list[str]:
        """The leading method and raw scores, where they can be calibrated on held-out speakers."""
        able = set(self.table("calibration").dropna(subset="cllr")["method"])
        return [m for place, m in enumerate(self.best) if m in able and (not place or m == "none")]

    def llrs(self) -> dict[str, Vector]:
        run = ScoredRun(self.protocol, self.raw, self.normalised)
        tuning = ScoredRun(**self.tuning) if self.tuning else None
        splits = SpeakerSplits(run, tuning, **self.folding)
        rows = [Candidate(method, self.best[method]["cohort_size"]) for method in self.calibrated]
        return {row.method: HeldOut(splits, [row] * splits.fits).llrs() for row in rows}

    def scores(self, row: Row) -> tuple[Vector, Vector]:
        """The target and the non-target scores behind a row."""
        method = row["method"]
        scores = Normalised(self.normalised[method], method).scores(row["cohort_size"])
        return scores[self.labels == TARGET], scores[self.labels == NONTARGET]
