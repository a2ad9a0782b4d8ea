"""What a plot is drawn from, and what drawing it gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from scorenorm.arrays import Indices, Vector
from scorenorm.evaluation.conditions import HeldOutConditions
from scorenorm.evaluation.held_out import HeldOut
from scorenorm.evaluation.pairs import Pair
from scorenorm.evaluation.scored_run import Candidate, RunArtifacts, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.metrics.roc import Roc
from scorenorm.norms.normalised import Normalised
from scorenorm.report.findings import Findings, of_run, of_system
from scorenorm.report.frames import records
from scorenorm.report.outline import RunOutline
from scorenorm.report.plots.sheet import Sheet
from scorenorm.report.plots.style import Palette
from scorenorm.report.words import method_at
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
    stressed: dict[str, dict[str, RunArtifacts]]  # by enrolment, then test condition
    tuning: RunArtifacts | None
    folding: dict[str, int]  # the `folds` and `seed` of the evaluation

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.normalised)

    @cached_property
    def labels(self) -> Indices:
        return Decisions.load(self.raw).label

    def method_name(self, method: str, size: int | None = None) -> str:
        return method_at(method, size, fusion=self.run["fusion"])

    def name(self, row: Row) -> str:
        return self.method_name(row["method"], row["cohort_size"])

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

    @cached_property
    def llrs(self) -> dict[str, Roc]:
        """The natural log-likelihood ratios of the `calibrated` methods, by class."""
        rows = [Candidate(method, self.best[method]["cohort_size"]) for method in self.calibrated]
        held_out = {row.method: HeldOut(self._splits, [row] * self._splits.fits) for row in rows}
        return {method: _by_class(each.llrs(), self.labels) for method, each in held_out.items()}

    @property
    def calibrated_pairs(self) -> pd.DataFrame:
        """The recommended method's rows of conditions.csv that have a Cllr."""
        rows = self.table("conditions").dropna(subset="cllr")
        return rows[rows["method"] == self.recommended.get("method")]

    @cached_property
    def llrs_by_pair(self) -> tuple[Row, dict[Pair, Roc]]:
        """One of `calibrated_pairs`, and the ratios behind each."""
        rows, pairs = records(self.calibrated_pairs), self._splits.run.pairs
        assert pairs is not None
        rate = self.findings.outline["false_alarm_rate"]
        conditions = HeldOutConditions(self._splits, rate, self.folding["seed"])
        llrs = conditions.llrs(Candidate(rows[0]["method"], rows[0]["cohort_size"]))
        wanted = {(row["enrol_condition"], row["test_condition"]) for row in rows}
        return rows[0], {
            pair: _by_class(llrs[trials], pairs.labels[trials])
            for pair, trials in zip(pairs.names, pairs.trials, strict=True)
            if pair in wanted
        }

    @cached_property
    def _splits(self) -> SpeakerSplits:
        run = ScoredRun(self.protocol, self.raw, self.normalised, stressed=self.stressed)
        return SpeakerSplits(run, ScoredRun(**self.tuning) if self.tuning else None, **self.folding)

    def scores(self, row: Row) -> tuple[Vector, Vector]:
        """The target and the non-target scores behind a row."""
        method = row["method"]
        scores = Normalised(self.normalised[method], method).scores(row["cohort_size"])
        return scores[self.labels == TARGET], scores[self.labels == NONTARGET]


def _by_class(scores: Vector, labels: Indices) -> Roc:
    return Roc(scores[labels == TARGET], scores[labels == NONTARGET])
