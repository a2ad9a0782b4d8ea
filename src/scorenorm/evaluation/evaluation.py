"""All figures of one run. Only one row of scores is held at a time."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.evaluation.groups import group_records
from scorenorm.evaluation.held_out import HeldOut
from scorenorm.evaluation.objective import UNITS, Objective
from scorenorm.evaluation.other_speakers import OtherSpeakers
from scorenorm.evaluation.scored_run import FUSED, ScoredRun
from scorenorm.evaluation.watchlist import as_verification, watchlist_records
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.detection import FLIPPED
from scorenorm.metrics.summary import NO_SPREAD, Judge, bounds, too_few_for_rate
from scorenorm.metrics.weighted import EER, Scored, Weightings
from scorenorm.progress import progress
from scorenorm.scores import RawScores
from scorenorm.store.artifact import ArtifactWriter

Record = dict[str, Any]


class Evaluation:
    """Stores partial records of `tables`, and for `panel.Panel` each row's figures and draws.

    An estimate is stored as (figures, 1 + draws) in the tables' units: the value, then the draws.
    """

    def __init__(
        self, run: ScoredRun, others: OtherSpeakers, objective: Objective, *, draws: int, seed: int
    ) -> None:
        self._run, self._others, self._objective = run, others, objective
        self._draws, self._seed = draws, seed
        self._judge = self._judge_of(run.decisions.label, run.speakers)
        self._estimates: dict[tuple[str, int | None], Matrix] = {}
        self._seen_by_fits: dict[tuple[str, int | None], Matrix] = {}

    def save(self, out: ArtifactWriter) -> None:
        run, judge = self._run, self._judge
        if judge.unusable and not (judge.misidentified and len(judge.nontargets)):
            raise ScorenormError(f"{judge.unusable} Check the trials' labels or the protocol.")
        out.json("eer", list(self._rows()))
        best = {method: self._best_size(method) for method in run.methods if self._has(method)}
        self._warn(best)
        held_out = [self._held_out(method, best.get(method)) for method in run.methods]
        out.json("best", [record for record, _ in held_out])
        out.json("calibration", [record for _, record in held_out])
        out.json("groups", list(group_records(run, best, self._judge_among)))
        raw = RawScores.load(run.raw) if run.trials.open_set and not judge.unusable else None
        out.json("watchlist", list(watchlist_records(run, raw, best, self._seed)) if raw else [])
        if raw:
            scores, labels, speakers = as_verification(run, raw)
            out.array("open_set", _estimate(judge, raw.relative_scores))
            out.array("verification", _estimate(self._judge_of(labels, speakers), scores))
        out.json("rows", list(self._estimates))
        out.array("estimates", list(self._estimates.values()))
        facts = {
            "obstacle": judge.unusable or judge.no_interval,
            "widening": judge.widening,
            "n_target": len(judge.targets),
            "n_nontarget": len(judge.nontargets),
            "models": len(run.trials.models),
            "has_world": "world" in run.raw,
        }
        out.json("facts", facts)

    def _rows(self) -> Iterator[Record]:
        run, judge = self._run, self._judge
        if "none" not in run.methods and not judge.unusable:
            self._estimates["none", None] = _estimate(judge, run.decisions.score)
        rows = [(name, size) for name, each in run.methods.items() for size in each.sizes or [None]]
        for method, size in progress(rows, "evaluating"):
            key = {"method": method, "cohort_size": size}
            if judge.unusable or not run.methods[method].sizes:
                yield {**key, **judge.blank(judge.unusable or run.unfitted)}
                continue
            scored = judge.scored(run.scores(method, size))
            draws = judge.draws(scored)
            self._estimates[method, size] = _in_units(scored, draws)
            if self._others.source is run and size is not None and not self._others.obstacle:
                self._seen_by_fits[method, size] = self._fits.figures(scored)
            yield {**key, **judge.summary(scored, draws)}

    def _has(self, method: str) -> bool:
        return not self._judge.unusable and bool(self._run.methods[method].sizes)

    def _best_size(self, method: str) -> int | None:
        sizes = self._run.methods[method].sizes
        figures = np.array([self._estimates[method, size][:, 0] for size in sizes])
        return sizes[self._objective.best(figures)]

    def _held_out(self, method: str, size: int | None) -> tuple[Record, Record]:
        """The method's `tables.Best` and `tables.Calibration`."""
        key = {"method": method, "cohort_size": size}
        if not self._has(method):
            blank = key | {"note": self._judge.unusable or self._run.unfitted}
            return blank, blank
        estimate = self._estimates[method, size]
        best = key | self._columns(estimate)
        if obstacle := self._obstacle(method):
            calibration: Record = {"method": method, "note": obstacle}
            if len(self._run.methods[method].sizes) > 1:
                return best | {"note": f"{best['note']} {obstacle}".strip()}, calibration
        else:
            chosen = HeldOut(self._run, self._others, method, self._chosen_sizes(method))
            calibration = key | chosen.calibration(self._judge)
            if len(self._run.methods[method].sizes) > 1:
                size, estimate = chosen.usual_size, _estimate(self._judge, chosen.pooled_scores())
        columns = {"cohort_size": size} | self._columns(estimate)
        best["note"] = best["note"] or columns["note"]
        return best | {f"held_out_{name}": value for name, value in columns.items()}, calibration

    def _obstacle(self, method: str) -> str:
        if self._others.obstacle or self._others.sizes(method):
            return self._others.obstacle
        if method == FUSED:
            return f"In the experiment named by `tune_on`: {self._others.source.unfitted}"
        return "The experiment named by `tune_on` has none of this method's cohort sizes."

    def _chosen_sizes(self, method: str) -> list[int | None]:
        sizes, source = self._others.sizes(method), self._others.source
        if len(sizes) == 1:
            return sizes * self._others.fits
        if source is self._run:
            figures = [self._seen_by_fits[method, size] for size in sizes]
        else:
            tuning = self._judge_of(source.decisions.label, None)
            figures = [_estimate(tuning, source.scores(method, size)) for size in sizes]
        return [sizes[index] for index in self._objective.best(np.array(figures))]

    def _columns(self, estimate: Matrix) -> Record:
        value, draws = estimate[self._objective.figure, 0], estimate[self._objective.figure, 1:]
        low, high = bounds(draws, self._judge.widening)
        note = self._judge.no_interval or (f"No interval: {NO_SPREAD}." if low is None else "")
        return {"value": value, "low": low, "high": high, "eer_pct": estimate[EER, 0], "note": note}

    def _warn(self, best: dict[str, int | None]) -> None:
        judge, objective = self._judge, self._objective
        if judge.unusable:
            warn(judge.unusable)
            return
        eers = {method: self._estimates[method, size][EER] for method, size in best.items()}
        # Raw likelihoods can lie near chance by nature, so an interval must clear it too.
        lows = {
            method: bounds(eer[1:], judge.widening)[0] or eer[0] for method, eer in eers.items()
        }
        if flipped := [method for method, low in lows.items() if low > 50 + 1e-9]:
            warn(f"The EER of {a_few(flipped)} is worse than chance: {FLIPPED}")
        rates = {"miss_at_fa": objective.false_alarm_rate, "min_dcf": objective.target_prior}
        if objective.name in rates and (
            shortage := too_few_for_rate(len(judge.nontargets), rates[objective.name])
        ):
            warn(f"The objective `{objective.name}` is measured poorly. {shortage}")

    @cached_property
    def _fits(self) -> Weightings:
        return self._others.weightings()

    def _judge_among(self, trials: Indices) -> Judge:
        return self._judge_of(self._run.decisions.label[trials], self._run.speakers.among(trials))

    def _judge_of(self, labels: Indices, speakers: TrialSpeakers | None) -> Judge:
        prior, rate = self._objective.target_prior, self._objective.false_alarm_rate
        open_set = self._run.trials.open_set
        return Judge(labels, speakers, open_set, prior, rate, self._draws, self._seed)


def _estimate(judge: Judge, scores: Vector) -> Matrix:
    scored = judge.scored(scores)
    return _in_units(scored, judge.draws(scored))


def _in_units(scored: Scored, draws: Matrix) -> Matrix:
    return np.column_stack([scored.figures, draws]) * UNITS[:, None]
