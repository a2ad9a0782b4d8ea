"""All metrics of one run. Only one row of scores is held at a time."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.evaluation.costs import MOST_CALIBRATED_ROWS, MOST_CALIBRATED_SCORES, Costs
from scorenorm.evaluation.final_fit import published_fit
from scorenorm.evaluation.groups import groups_of
from scorenorm.evaluation.held_out import HeldOut
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.recommendation import CONSTANT, weight_records
from scorenorm.evaluation.scored_run import BASELINE, Candidate
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.evaluation.tuning import warn_if_unlike
from scorenorm.evaluation.watchlist import as_verification, watchlist_records
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.columns import Summary
from scorenorm.metrics.detection import FLIPPED, actual_dcf, cllr
from scorenorm.metrics.rates import actual_rates
from scorenorm.metrics.roc import Roc
from scorenorm.metrics.summary import (
    FEWEST_FALSE_ALARMS,
    NO_SPREAD,
    Evaluator,
    bounds,
    with_misidentified,
)
from scorenorm.metrics.weighted import EER, Weightings
from scorenorm.progress import progress
from scorenorm.scores import RawScores
from scorenorm.store.artifact import ArtifactWriter


class RunEvaluation:
    """Stores partial records of `tables`, and each row's estimate for `panel.Panel`."""

    def __init__(
        self, splits: SpeakerSplits, objective: Objective, costs: Costs, **bootstrap: int
    ) -> None:
        """`bootstrap` is the `replicates` and `seed` of an `Evaluator`."""
        self._run = run = splits.run
        self._splits, self._objective, self._bootstrap = splits, objective, bootstrap
        self._evaluator = self._evaluator_of(run.decisions.label, run.speakers)
        self._costs, self._min_dcfs = costs, dict[Candidate, list[float]]()
        self._estimates: dict[tuple[str, int | None], Matrix] = {}
        self._seen_by_fits: dict[tuple[str, int | None], Matrix] = {}  # (metrics, fits)

    def save(self, out: ArtifactWriter, group_by: list[str] | None) -> None:
        run, evaluator = self._run, self._evaluator
        if evaluator.unusable and not (evaluator.misidentified and len(evaluator.nontargets)):
            raise ScorenormError(f"{evaluator.unusable} Check the trials' labels or the protocol.")
        out.json("eer", rows := list(self._rows()))
        best = {method: self._best_size(method) for method in run.methods if self._has(method)}
        self._warn(best)
        held_out = [self._held_out(method, best.get(method)) for method in run.methods]
        out.json("best", [record for record, _ in held_out])
        out.json("calibration", [record for _, record in held_out])
        self._save_choice(out)
        out.json("weights", list(weight_records(run)))
        out.json("groups", list(self._groups(best, group_by)))
        out.json("costs", list(self._cost_records(rows, best)))
        raw = RawScores.load(run.raw) if run.trials.open_set and not evaluator.unusable else None
        seed = evaluator.seed
        out.json("watchlist", list(watchlist_records(run, raw, best, seed)) if raw else [])
        if raw:
            scores, labels, speakers = as_verification(run, raw)
            out.array("open_set", evaluator.estimate(raw.relative_scores))
            out.array("verification", self._evaluator_of(labels, speakers).estimate(scores))
        out.json("rows", list(self._estimates))
        out.array("estimates", list(self._estimates.values()))
        facts = {
            "obstacle": evaluator.unusable or evaluator.no_interval,
            "no_fits": self._splits.obstacle,
            **self._bootstrap,
            "folds": self._splits.folds,
            "trials": len(evaluator.labels),
            "widening": evaluator.widening,
            "n_target": len(evaluator.targets),
            "n_nontarget": len(evaluator.nontargets),
            "models": len(run.trials.models),
            "has_world": "world" in run.raw,
        }
        out.json("facts", facts)

    def _rows(self) -> Iterator[dict[str, Any]]:
        run, evaluator = self._run, self._evaluator
        if "none" not in run.methods and not evaluator.unusable:
            self._evaluate(BASELINE)
        rows = [(name, size) for name, each in run.methods.items() for size in each.sizes or [None]]
        for method, size in progress(rows, "evaluating"):
            key = {"method": method, "cohort_size": size}
            if not self._has(method):
                yield {**key, **evaluator.blank(evaluator.unusable or run.unfitted)}
                continue
            yield {**key, **self._evaluate(Candidate(method, size))}

    def _evaluate(self, row: Candidate) -> Summary:
        splits, scored = self._splits, self._evaluator.scored(self._run.scores(*row))
        self._estimates[row] = self._evaluator.estimate(scored)
        self._min_dcfs[row] = self._costs.least(scored.roc)
        if not splits.obstacle and splits.source is self._run:
            self._seen_by_fits[row] = self._fits.metrics(scored)
        elif not splits.obstacle and row in splits.rows:
            tuning = self._tuning_evaluator.scored(splits.source.scores(*row))
            self._seen_by_fits[row] = tuning.metrics[:, None]
        return self._evaluator.summary(scored, self._estimates[row])

    def _choose(self, rows: list[Candidate]) -> HeldOut:
        """Each fit picks the best of the rows on the trials that it may see."""
        metrics = np.array([self._seen_by_fits[row] for row in rows])
        return HeldOut(self._splits, [rows[index] for index in self._objective.best(metrics)])

    def _save_choice(self, out: ArtifactWriter) -> None:
        """The whole choice, of method and size together, tested on held-out speakers."""
        if not self._seen_by_fits:
            out.json("choice", [None])
            return
        chosen = self._choose(self._splits.rows)
        out.array("held_out", self._evaluator.estimate(chosen.scores()))
        rates, note = self._actual_rates(chosen, intervals=self._evaluator.replicates > 0)
        seen = [self._seen_by_fits[row][:, fit] for fit, row in enumerate(chosen.choices)]
        metrics = with_misidentified(np.transpose(seen), self._splits.identified()).tolist()
        choice = {"rows": chosen.choices, "metrics": metrics, "rates": rates, "note": note}
        out.json("choice", [choice])

    def _actual_rates(self, chosen: HeldOut, *, intervals: bool) -> tuple[dict[str, Any], str]:
        run, accepted = self._run, chosen.accepted(self._objective.false_alarm_rate)
        speakers = run.speakers if intervals else None
        return actual_rates(accepted, run.decisions.label, speakers, open_set=run.trials.open_set)

    def _calibration(self, chosen: HeldOut) -> dict[str, Any]:
        """The columns of a `tables.Calibration` after the method."""
        llrs, prior = chosen.llrs(), self._objective.target_prior
        roc = Roc(llrs[self._evaluator.targets], llrs[self._evaluator.nontargets])
        rate = self._objective.false_alarm_rate
        fit, note = published_fit(self._run, self._splits.tuning, chosen.usual, rate)
        if "threshold" in fit:
            fit |= self._actual_rates(chosen, intervals=False)[0]
        return fit | {
            "cohort_size": chosen.usual.size,
            "cllr": cllr(roc.targets, roc.nontargets),
            "min_cllr": roc.min_cllr(),
            "actual_dcf": actual_dcf(roc.targets, roc.nontargets, target_prior=prior),
            "min_dcf": roc.min_dcf(prior),
            "note": note,
        }

    def _cost_records(
        self, listed: list[dict[str, Any]], best: dict[str, int | None]
    ) -> Iterator[dict[str, Any]]:
        splits, evaluator = self._splits, self._evaluator
        most = min(MOST_CALIBRATED_ROWS, MOST_CALIBRATED_SCORES // len(evaluator.labels))
        for record in listed:
            row, actual, note = Candidate(record["method"], record["cohort_size"]), None, ""
            if row not in self._min_dcfs:
                note = record["note"]
            elif row not in self._seen_by_fits:
                note = splits.obstacle or "The experiment named by `tune_on` lacks this row."
            elif len(listed) > most and best[row.method] != row.size:
                note = f"With over {most} rows, only each method's best size is calibrated."
            else:
                llrs = HeldOut(splits, [row] * splits.fits).llrs()
                actual = self._costs.actual(llrs[evaluator.targets], llrs[evaluator.nontargets])
            key = {"method": row.method, "cohort_size": row.size, "note": note}
            yield from (key | each for each in self._costs.records(self._min_dcfs.get(row), actual))

    def _groups(
        self, sizes: dict[str, int | None], group_by: list[str] | None
    ) -> Iterator[dict[str, Any]]:
        run, rate = self._run, self._objective.false_alarm_rate
        fits: dict[str, dict[str, Any]] = {}
        for by, group, trials in groups_of(run, group_by):
            evaluator = self._evaluator_of(run.decisions.label[trials], run.speakers.among(trials))
            for row in map(Candidate._make, sizes.items()):
                key = {"method": row.method, "cohort_size": row.size, "by": by, "group": group}
                record = key | evaluator.summarise(run.scores(*row)[trials])
                if row.method not in fits:
                    fits[row.method], _ = published_fit(run, self._splits.tuning, row, rate)
                if (threshold := fits[row.method].get("threshold")) is not None:
                    # A fitted method's threshold is for the scores of its published weights.
                    scores = (
                        run.scores(*row) if self._splits.tuning else run.training_scores(row, run)
                    )
                    accepted = Threshold(threshold).accepts(scores[trials])
                    speakers = evaluator.speakers if evaluator.replicates else None
                    rates, _ = actual_rates(
                        accepted, evaluator.labels, speakers, open_set=evaluator.open_set
                    )
                    record |= rates | {"threshold": threshold}
                yield record

    def _has(self, method: str) -> bool:
        return not self._evaluator.unusable and bool(self._run.methods[method].sizes)

    def _best_size(self, method: str) -> int | None:
        sizes = self._run.methods[method].sizes
        metrics = np.array([self._estimates[method, size][:, 0] for size in sizes])
        return sizes[self._objective.best(metrics)]

    def _held_out(self, method: str, size: int | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """The method's `tables.Best` and `tables.Calibration`."""
        key = {"method": method, "cohort_size": size}
        if not self._has(method):
            blank = key | {"note": self._evaluator.unusable or self._run.unfitted}
            return blank, blank
        estimate = self._estimates[method, size]
        best = key | self._columns(estimate)
        if obstacle := self._obstacle(method):
            calibration: dict[str, Any] = {"method": method, "note": obstacle}
            if len(self._run.methods[method].sizes) > 1:
                return best | {"note": f"{best['note']} {obstacle}".strip()}, calibration
        else:
            chosen = self._choose([row for row in self._splits.rows if row.method == method])
            calibration = key | self._calibration(chosen)
            if len(self._run.methods[method].sizes) > 1:
                size, estimate = chosen.usual.size, self._evaluator.estimate(chosen.scores())
        columns = {"cohort_size": size} | self._columns(estimate)
        best["note"] = best["note"] or columns["note"]
        return best | {f"held_out_{name}": value for name, value in columns.items()}, calibration

    def _obstacle(self, method: str) -> str:
        if self._splits.obstacle or self._splits.sizes(method):
            return self._splits.obstacle
        if self._splits.source.unfitted and not self._splits.source.methods[method].sizes:
            return f"In the experiment named by `tune_on`: {self._splits.source.unfitted}"
        return "The experiment named by `tune_on` has none of this method's cohort sizes."

    def _columns(self, estimate: Matrix) -> dict[str, Any]:
        value = estimate[self._objective.metric, 0]
        low, high = bounds(estimate[self._objective.metric, 1:], self._evaluator.widening)
        note = self._evaluator.no_interval or (f"No interval: {NO_SPREAD}." if low is None else "")
        return {"value": value, "low": low, "high": high, "eer_pct": estimate[EER, 0], "note": note}

    def _warn(self, best: dict[str, int | None]) -> None:
        evaluator, objective = self._evaluator, self._objective
        if evaluator.unusable:
            warn(evaluator.unusable)
            return
        if self._splits.tuning:
            warn_if_unlike(self._run, self._splits.tuning)
        if self._run.is_constant(BASELINE):
            warn(CONSTANT)
        # A fitted row learns its own sign.
        given = [row for row in map(Candidate._make, best.items()) if not self._run.fusion(row)]
        eers = {row.method: self._estimates[row][EER] for row in given}
        # Raw likelihoods can lie near chance by nature, so an interval must clear it too.
        lows = {
            method: bounds(eer[1:], evaluator.widening)[0] or eer[0] for method, eer in eers.items()
        }
        if flipped := [method for method, low in lows.items() if low > 50 + 1e-9]:
            warn(f"The EER of {a_few(flipped)} is worse than chance: {FLIPPED}")
        rates = {"miss_at_fa": objective.false_alarm_rate, "min_dcf": objective.target_prior}
        count, rate = len(evaluator.nontargets), rates.get(objective.name)
        if rate and count * rate < FEWEST_FALSE_ALARMS:
            warn(
                f"The objective `{objective.name}` is rough: at {100 * rate:g} %, it rests on "
                f"{count * rate:.2g} false alarms among {count:,} non-target trials."
            )

    @cached_property
    def _tuning_evaluator(self) -> Evaluator:
        return self._evaluator_of(self._splits.source.decisions.label, None)

    @cached_property
    def _fits(self) -> Weightings:
        return self._splits.weightings()

    def _evaluator_of(self, labels: Indices, speakers: TrialSpeakers | None) -> Evaluator:
        prior, rate = self._objective.target_prior, self._objective.false_alarm_rate
        open_set = self._run.trials.open_set
        return Evaluator(labels, speakers, open_set, prior, rate, **self._bootstrap)
