"""All metrics of one run. Only one row of scores is held at a time."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.evaluation.groups import groups_of
from scorenorm.evaluation.held_out import HeldOut
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.scored_run import FUSED
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.evaluation.watchlist import as_verification, watchlist_records
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.detection import FLIPPED
from scorenorm.metrics.summary import NO_SPREAD, Evaluator, bounds, too_few_for_rate
from scorenorm.metrics.weighted import EER, Weightings
from scorenorm.progress import progress
from scorenorm.scores import RawScores
from scorenorm.store.artifact import ArtifactWriter


class RunEvaluation:
    """Stores partial records of `tables`, and each row's estimate for `panel.Panel`."""

    def __init__(self, splits: SpeakerSplits, objective: Objective, **bootstrap: int) -> None:
        """`bootstrap` is the `replicates` and `seed` of an `Evaluator`."""
        self._run = run = splits.run
        self._splits, self._objective, self._bootstrap = splits, objective, bootstrap
        self._evaluator = self._evaluator_of(run.decisions.label, run.speakers)
        self._estimates: dict[tuple[str, int | None], Matrix] = {}
        self._seen_by_fits: dict[tuple[str, int | None], Matrix] = {}

    def save(self, out: ArtifactWriter) -> None:
        run, evaluator = self._run, self._evaluator
        if evaluator.unusable and not (evaluator.misidentified and len(evaluator.nontargets)):
            raise ScorenormError(f"{evaluator.unusable} Check the trials' labels or the protocol.")
        out.json("eer", list(self._rows()))
        best = {method: self._best_size(method) for method in run.methods if self._has(method)}
        self._warn(best)
        held_out = [self._held_out(method, best.get(method)) for method in run.methods]
        out.json("best", [record for record, _ in held_out])
        out.json("calibration", [record for _, record in held_out])
        out.json("groups", list(self._groups(best)))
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
            self._estimates["none", None] = evaluator.estimate(run.decisions.score)
        rows = [(name, size) for name, each in run.methods.items() for size in each.sizes or [None]]
        for method, size in progress(rows, "evaluating"):
            key = {"method": method, "cohort_size": size}
            if not self._has(method):
                yield {**key, **evaluator.blank(evaluator.unusable or run.unfitted)}
                continue
            scored = evaluator.scored(run.scores(method, size))
            self._estimates[method, size] = estimate = evaluator.estimate(scored)
            if self._splits.source is run and size is not None and not self._splits.obstacle:
                self._seen_by_fits[method, size] = self._fits.metrics(scored)
            yield {**key, **evaluator.summary(scored, estimate)}

    def _groups(self, sizes: dict[str, int | None]) -> Iterator[dict[str, Any]]:
        run = self._run
        for by, group, trials in groups_of(run):
            evaluator = self._evaluator_of(run.decisions.label[trials], run.speakers.among(trials))
            for method, size in sizes.items():
                summary = evaluator.summarise(run.scores(method, size)[trials])
                yield {"method": method, "cohort_size": size, "by": by, "group": group, **summary}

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
            chosen = HeldOut(self._splits, method, self._chosen_sizes(method))
            calibration = key | chosen.calibration(self._evaluator)
            if len(self._run.methods[method].sizes) > 1:
                size, estimate = chosen.usual_size, self._evaluator.estimate(chosen.pooled_scores())
        columns = {"cohort_size": size} | self._columns(estimate)
        best["note"] = best["note"] or columns["note"]
        return best | {f"held_out_{name}": value for name, value in columns.items()}, calibration

    def _obstacle(self, method: str) -> str:
        if self._splits.obstacle or self._splits.sizes(method):
            return self._splits.obstacle
        if method == FUSED:
            return f"In the experiment named by `tune_on`: {self._splits.source.unfitted}"
        return "The experiment named by `tune_on` has none of this method's cohort sizes."

    def _chosen_sizes(self, method: str) -> list[int | None]:
        sizes, source = self._splits.sizes(method), self._splits.source
        if len(sizes) == 1:
            return sizes * self._splits.fits
        if source is self._run:
            metrics = [self._seen_by_fits[method, size] for size in sizes]
        else:
            tuning = self._evaluator_of(source.decisions.label, None)
            metrics = [tuning.estimate(source.scores(method, size)) for size in sizes]
        return [sizes[index] for index in self._objective.best(np.array(metrics))]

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
        eers = {method: self._estimates[method, size][EER] for method, size in best.items()}
        # Raw likelihoods can lie near chance by nature, so an interval must clear it too.
        lows = {
            method: bounds(eer[1:], evaluator.widening)[0] or eer[0] for method, eer in eers.items()
        }
        if flipped := [method for method, low in lows.items() if low > 50 + 1e-9]:
            warn(f"The EER of {a_few(flipped)} is worse than chance: {FLIPPED}")
        rates = {"miss_at_fa": objective.false_alarm_rate, "min_dcf": objective.target_prior}
        if objective.name in rates and (
            shortage := too_few_for_rate(len(evaluator.nontargets), rates[objective.name])
        ):
            warn(f"The objective `{objective.name}` is measured poorly. {shortage}")

    @cached_property
    def _fits(self) -> Weightings:
        return self._splits.weightings()

    def _evaluator_of(self, labels: Indices, speakers: TrialSpeakers | None) -> Evaluator:
        prior, rate = self._objective.target_prior, self._objective.false_alarm_rate
        open_set = self._run.trials.open_set
        return Evaluator(labels, speakers, open_set, prior, rate, **self._bootstrap)
