"""The metrics of one method on one run. Only one row of scores is held at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from scorenorm.arrays import Matrix, Vector
from scorenorm.evaluation.conditions import HeldOutConditions
from scorenorm.evaluation.costs import MOST_CALIBRATED_ROWS, MOST_CALIBRATED_SCORES, Costs
from scorenorm.evaluation.final_fit import published_fit
from scorenorm.evaluation.held_out import HeldOut
from scorenorm.evaluation.objective import ByRow, Objective
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.metrics.detection import actual_dcf, cllr
from scorenorm.metrics.rates import actual_rates
from scorenorm.metrics.roc import Roc
from scorenorm.metrics.summary import NO_SPREAD, Evaluator, bounds, with_misidentified
from scorenorm.metrics.weighted import EER, Weightings
from scorenorm.progress import progress
from scorenorm.store.artifact import Artifact, ArtifactWriter

Record = dict[str, Any]
_BY_ROW = "estimates", "seen_by_fits", "standings"


@dataclass(frozen=True)
class Measured:
    """What was found of one method."""

    tables: dict[str, list[Record]]  # its partial records of eer, best, calibration and costs
    estimates: dict[Candidate, Matrix]  # as `Evaluator.estimate` gives them
    seen_by_fits: dict[Candidate, Matrix]  # (metrics, fits), on the trials that each may see
    standings: dict[
        Candidate, Matrix
    ]  # as `HeldOutConditions` gives them; empty without conditions
    row: Candidate | None  # the best, or with `tune_on` that experiment's; None without scores

    def save(self, out: ArtifactWriter, folder: str) -> None:
        out.json(f"{folder}/rest", [self.tables, self.row])
        for name in _BY_ROW:
            out.json(f"{folder}/{name}/rows", list(getattr(self, name)))
            out.array(f"{folder}/{name}/values", list(getattr(self, name).values()))

    @classmethod
    def load(cls, artifact: Artifact, folder: str) -> Self:
        def by_row(name: str) -> dict[Candidate, Matrix]:
            rows = map(Candidate._make, artifact.json(f"{folder}/{name}/rows"))
            return dict(zip(rows, artifact.array(f"{folder}/{name}/values"), strict=True))

        tables, row = artifact.json(f"{folder}/rest")
        estimates, seen_by_fits, standings = map(by_row, _BY_ROW)
        return cls(tables, estimates, seen_by_fits, standings, row and Candidate(*row))


@dataclass(frozen=True)
class MethodEvaluation:
    """Holds what all methods of a run share."""

    splits: SpeakerSplits
    evaluator: Evaluator
    objective: Objective
    costs: Costs
    tuned: Mapping[Candidate, Vector]  # each row's metrics in the experiment named by `tune_on`

    def measure(self, method: str) -> Measured:
        run, evaluator = self.splits.run, self.evaluator
        listed = [row for row in run.rows if row.method == method]
        if evaluator.unusable or not listed:
            return self._blank(method, listed or [Candidate(method, None)])
        summaries, estimates, seen, min_dcfs = [], {}, {}, {}
        for row in progress(listed, f"evaluating {method}"):
            scored = evaluator.scored(run.scores(*row))
            estimates[row] = evaluator.estimate(scored)
            min_dcfs[row] = self.costs.minimum(scored.roc)
            summaries.append({**row.columns, **evaluator.summary(scored, estimates[row])})
            if row in self.tuned:
                seen[row] = self.tuned[row][:, None]
            elif not self.splits.tuning and not self.splits.obstacle:
                seen[row] = with_misidentified(self._fits.metrics(scored), self._identified)
        best = self.objective.pick({row: estimate[:, 0] for row, estimate in estimates.items()})
        chosen = self.choose(seen) if seen else None
        offered = (self.tuned if self.splits.tuning else listed) if self.splits.source.pairs else ()
        standings = {row: self.conditions.standing(row) for row in listed if row in offered}
        featured = chosen.usual if chosen and self.splits.tuning else best
        tables = {
            "eer": summaries,
            "best": [self._best(best, estimates, chosen)],
            "calibration": [self._calibration(method, chosen)],
            "costs": list(self._costs(min_dcfs, seen, featured)),
        }
        return Measured(tables, estimates, seen, standings, featured)

    def choose(self, seen_by_fits: ByRow, standings: ByRow | None = None) -> HeldOut:
        """Each fit picks the best row on the trials that it may see; with `standings`, safely."""
        in_fits = {row: each[:, 1:] for row, each in (standings or {}).items()}
        rows, places = list(seen_by_fits), self.objective.order(seen_by_fits, in_fits)[0]
        return HeldOut(self.splits, [rows[place] for place in places])

    @cached_property
    def conditions(self) -> HeldOutConditions:
        return HeldOutConditions(self.splits, self.objective.false_alarm_rate, self.evaluator.seed)

    def actual_rates(self, chosen: HeldOut, *, intervals: bool) -> tuple[Record, str]:
        run = self.splits.run
        if self.splits.source.pairs:
            accepted = self.conditions.accepted(chosen.choices)[1, : len(run.decisions.label)]
        else:
            accepted = chosen.accepted(self.objective.false_alarm_rate)
        speakers = run.speakers if intervals else None
        return actual_rates(accepted, run.decisions.label, speakers, open_set=run.trials.open_set)

    def _blank(self, method: str, rows: list[Candidate]) -> Measured:
        note = self.evaluator.unusable or self.splits.run.methods[method].obstacle
        blank, costs = {"method": method, "note": note}, list(self.costs.records(None, None))
        tables = {
            "eer": [{**row.columns, **self.evaluator.blank(note)} for row in rows],
            "best": [blank],
            "calibration": [blank],
            "costs": [row.columns | blank | each for row in rows for each in costs],
        }
        return Measured(tables, {}, {}, {}, None)

    def _best(
        self, best: Candidate, estimates: Mapping[Candidate, Matrix], chosen: HeldOut | None
    ) -> Record:
        """A `tables.Best`."""
        record = best.columns | self._columns(estimates[best])
        row, estimate = best, estimates[best]
        if len(estimates) > 1:
            if chosen is None:
                return record | {"note": f"{record['note']} {self._obstacle(best.method)}".strip()}
            row, estimate = chosen.usual, self.evaluator.estimate(chosen.scores())
        columns = {"cohort_size": row.size} | self._columns(estimate)
        record["note"] = record["note"] or columns["note"]
        return record | {f"held_out_{name}": value for name, value in columns.items()}

    def _columns(self, estimate: Matrix) -> Record:
        value = estimate[self.objective.metric, 0]
        low, high = bounds(estimate[self.objective.metric, 1:], self.evaluator.widening)
        note = self.evaluator.no_interval or (f"No interval: {NO_SPREAD}." if low is None else "")
        return {"value": value, "low": low, "high": high, "eer_pct": estimate[EER, 0], "note": note}

    def _calibration(self, method: str, chosen: HeldOut | None) -> Record:
        """A `tables.Calibration`."""
        splits, prior = self.splits, self.objective.target_prior
        if splits.obstacle or chosen is None:
            return {"method": method, "note": self._obstacle(method)}
        llrs, rate = chosen.llrs(), self.objective.false_alarm_rate
        roc = Roc(llrs[self.evaluator.targets], llrs[self.evaluator.nontargets])
        fit, note = published_fit(splits.run, splits.tuning, chosen.usual, rate)
        if "threshold" in fit:
            fit |= self.actual_rates(chosen, intervals=False)[0]
        return fit | {
            **chosen.usual.columns,
            "cllr": cllr(roc.targets, roc.nontargets),
            "min_cllr": roc.min_cllr(),
            "actual_dcf": actual_dcf(roc.targets, roc.nontargets, target_prior=prior),
            "min_dcf": roc.min_dcf(prior),
            "note": note,
        }

    def _costs(
        self,
        min_dcfs: Mapping[Candidate, list[float]],
        seen_by_fits: Mapping[Candidate, Matrix],
        featured: Candidate,
    ) -> Iterator[Record]:
        splits, evaluator = self.splits, self.evaluator
        most = min(MOST_CALIBRATED_ROWS, MOST_CALIBRATED_SCORES // len(evaluator.labels))
        rows = sum(len(each.sizes) or 1 for each in splits.run.methods.values())
        for row, minimum in min_dcfs.items():
            actual, bits, note = None, None, ""
            if splits.obstacle or row not in seen_by_fits:
                note = splits.obstacle or "The experiment named by `tune_on` lacks this row."
            elif rows > most and row != featured:
                note = f"With over {most} rows, only each method's best size is calibrated."
            else:
                llrs = HeldOut(splits, [row] * splits.fits).llrs()
                classes = llrs[evaluator.targets], llrs[evaluator.nontargets]
                actual, bits = self.costs.actual(*classes), cllr(*classes)
            for each in self.costs.records(minimum, actual):
                yield row.columns | {"note": note, "cllr": bits} | each

    def _obstacle(self, method: str) -> str:
        source = self.splits.source
        if self.splits.obstacle:
            return self.splits.obstacle
        if source.unfitted and not source.methods[method].sizes:
            return f"In the experiment named by `tune_on`: {source.unfitted}"
        return "The experiment named by `tune_on` has none of this method's cohort sizes."

    @cached_property
    def _fits(self) -> Weightings:
        return self.splits.weightings()

    @cached_property
    def _identified(self) -> Vector:
        return self.splits.identified()
