"""The error rates of a row in each pair of conditions, and in the worst of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.evaluation.conditions import HeldOutConditions
from scorenorm.evaluation.pairs import ConditionPairs
from scorenorm.evaluation.safety import FEWEST_NONTARGETS, most_false_alarms
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.rates import actual_rates
from scorenorm.metrics.summary import Evaluator, bounds, too_few_for_rate
from scorenorm.metrics.weighted import EER
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET

FEWEST_TARGETS = 10
MOST_RESAMPLED = 100  # pairs; each holds its own bootstrap replicates
Record = dict[str, Any]


def has_rate(false_alarms: Indices, nontargets: Indices, rate: float) -> Mask:
    """Pairs with enough trials for one false alarm, and smaller ones that plainly fail."""
    enough = ((nontargets + 1) * rate >= 1) & (nontargets >= FEWEST_NONTARGETS)
    return enough | (false_alarms > most_false_alarms(nontargets, rate))


def worst_false_alarms(counts: Indices, rate: float) -> float | None:
    """In percent, from each pair's false alarms and non-targets."""
    false_alarms, nontargets = counts[:, has_rate(counts[0], counts[1], rate)]
    return float(100 * (false_alarms / nontargets).max()) if len(nontargets) else None


class PairMetrics:
    def __init__(
        self, pairs: ConditionPairs, held_out: HeldOutConditions, evaluator: Evaluator
    ) -> None:
        self._pairs, self._held_out, self._pooled = pairs, held_out, evaluator
        self._run, self._rate, self._fits = held_out.splits.run, held_out.rate, held_out.splits.fits
        self._nontarget, self._target = pairs.labels == NONTARGET, pairs.labels == TARGET
        self._nontargets, self._targets = pairs.count(self._nontarget), pairs.count(self._target)
        self._misidentified = pairs.count(pairs.labels == MISIDENTIFIED)
        sides = [(each.speakers.of_model, each.speakers.of_test) for each in self._run.parts]
        self._speakers = TrialSpeakers(self._run.speakers.names, *np.hstack(sides))

    def records(self, row: Candidate) -> Iterator[Record]:
        """The partial `tables.Condition` of each pair."""
        scores, obstacle = self._run.scores_in_pairs(row), self._held_out.obstacle(row)
        shared: Record = row.columns
        if not obstacle:
            accepted, llrs = self._held_out.accepted([row] * self._fits), self._held_out.llrs(row)
            false_alarms, misses = self._rates(accepted)
            shared["unraised_threshold"], shared["threshold"] = self._held_out.published(row)
        for pair, (enrol, test) in enumerate(self._pairs.names):
            record = shared | {"enrol_condition": enrol, "test_condition": test}
            record |= {"n_target": int(self._targets[pair]), "osie_pct": self._osie(pair)}
            record["n_nontarget"] = nontargets = int(self._nontargets[pair])
            trials, evaluator = self._pairs.trials[pair], self._evaluators.get(pair)
            notes = [obstacle and f"No rates at a threshold. {obstacle}"]
            if evaluator:
                record |= _interval(
                    "eer", "_pct", evaluator.estimate(scores[trials])[EER], evaluator
                )
                if not obstacle:
                    record |= _interval("cllr", "", _cllr(llrs[trials], evaluator), evaluator)
                cap = f"Only the {MOST_RESAMPLED} largest pairs have intervals of EER and Cllr."
                notes.append(evaluator.no_interval if evaluator.speakers else cap)
            else:
                notes.append(
                    f"Too few trials: a pair needs {FEWEST_TARGETS} targets and "
                    f"{FEWEST_NONTARGETS} non-targets."
                )
            if not obstacle:
                by_kind = {"fa": false_alarms[:, pair], "fr": misses[:, pair]}
                kinds = [kind for kind, values in by_kind.items() if not np.isnan(values[0])]
                rates = self._with_intervals(accepted[1], pair) if kinds else {}
                for kind in kinds:
                    record |= {name: v for name, v in rates.items() if f"_{kind}_" in name}
                    record[f"unraised_{kind}_pct"] = float(by_kind[kind][0])
                if "fa" not in kinds and evaluator:
                    notes.append(too_few_for_rate(nontargets, self._rate))
            yield record | {"note": " ".join(filter(None, notes))}

    def worst(self, row: Candidate) -> Record:
        """The row's worst pairs, and its errors before its threshold was raised."""
        if self._held_out.obstacle(row):
            return {}
        accepted = self._held_out.accepted([row] * self._fits)
        (unraised, false_alarms), (_, misses) = self._rates(accepted)
        record: Record = {"unraised_fr_pct": 100 - 100 * accepted[0, self._pooled.targets].mean()}
        if not np.isnan(false_alarms).all():
            pair = int(np.nanargmax(false_alarms))
            rates = self._with_intervals(accepted[1], pair)
            record |= {
                f"worst_fa{e}_pct": rates[f"actual_fa{e}_pct"] for e in ("", "_low", "_high")
            }
            record["worst_enrol_condition"], record["worst_test_condition"] = self._pairs.names[
                pair
            ]
            record["unraised_worst_fa_pct"] = float(np.nanmax(unraised))
        misses[(self._targets == 0) & (self._enrolled >= FEWEST_TARGETS)] = 100
        if not np.isnan(misses).all():
            found = (100 - misses) * self._targets / np.maximum(self._enrolled, 1)
            enrol, test = self._pairs.names[pair := int(np.nanargmin(found))]
            record |= {"worst_fr_pct": float(misses[pair]), "worst_fr_osie_pct": self._osie(pair)}
            record |= {"worst_fr_enrol_condition": enrol, "worst_fr_test_condition": test}
        return record

    def counts_by_fit(self, choices: Sequence[Candidate]) -> Indices:
        """False alarms and non-targets among each fit's held-out trials, as (fits, 2, pairs)."""
        false_alarm = self._held_out.accepted(choices, fits_decide=True)[1] & self._nontarget
        return np.array(
            [
                [self._pairs.count(served & kind) for kind in (false_alarm, self._nontarget)]
                for served in (self._held_out.fit_of_trial == fit for fit in range(self._fits))
            ]
        )

    def drift(self, row: Candidate) -> Matrix | None:
        """How far a pair's false alarms and misses lie from the pooled trials', on average.

        In points at the unraised threshold, as (2, 1 + replicates), over the pairs with intervals.
        """
        first = int(self._pairs.named == 1)  # which is then the pooled trials themselves
        pairs = [
            (self._pairs.trials[pair], each)
            for pair, each in self._evaluators.items()
            if pair >= first
            and each.weightings
            and not too_few_for_rate(len(each.nontargets), self._rate)
        ]
        if not pairs or not self._pooled.weightings or self._held_out.obstacle(row):
            return None
        accepted = self._held_out.accepted([row] * self._fits)[0]
        pooled = _class_means(accepted, self._pooled)
        gaps = [np.abs(_class_means(accepted[trials], each) - pooled) for trials, each in pairs]
        return 100 * np.nanmean(gaps, axis=0)

    def _rates(self, accepted: Mask) -> tuple[Matrix, Matrix]:
        """False alarms and misses in percent, each (thresholds, pairs). NaN for too few trials."""
        false_alarms = np.array([self._pairs.count(each & self._nontarget) for each in accepted])
        misses = np.array([self._pairs.count(~each & self._target) for each in accepted])
        shown = has_rate(false_alarms[0], self._nontargets, self._rate)
        tried = (self._enrolled >= FEWEST_TARGETS) & (self._targets > 0)
        return (
            100 * false_alarms / np.where(shown, self._nontargets, np.nan),
            100 * misses / np.where(tried, self._targets, np.nan),
        )

    def _with_intervals(self, accepted: Mask, pair: int) -> Record:
        trials, open_set = self._pairs.trials[pair], self._pooled.open_set
        speakers = self._speakers.among(trials) if self._pooled.replicates else None
        labels = self._pairs.labels[trials]
        return actual_rates(accepted[trials], labels, speakers, open_set=open_set)[0]

    def _osie(self, pair: int) -> float | None:
        known = self._pooled.open_set and self._enrolled[pair] >= FEWEST_TARGETS
        return float(100 * self._misidentified[pair] / self._enrolled[pair]) if known else None

    @cached_property
    def _enrolled(self) -> Indices:
        return self._targets + self._misidentified

    @cached_property
    def _evaluators(self) -> dict[int, Evaluator]:
        """Of the pairs with enough trials for an EER."""
        enough = (self._targets >= FEWEST_TARGETS) & (self._nontargets >= FEWEST_NONTARGETS)
        by_size = sorted(np.flatnonzero(enough).tolist(), key=lambda pair: -self._nontargets[pair])
        evaluators = {}
        for place, pair in enumerate(by_size):
            trials = self._pairs.trials[pair]
            speakers = self._speakers.among(trials) if place < MOST_RESAMPLED else None
            labels = self._pairs.labels[trials]
            evaluators[pair] = replace(self._pooled, labels=labels, speakers=speakers)
        return evaluators


def _class_means(values: Vector | Mask, evaluator: Evaluator) -> Matrix:
    """Over the non-targets and the targets, as (2, 1 + replicates)."""
    means = [values[trials].mean() for trials in (evaluator.nontargets, evaluator.targets)]
    replicates = [evaluator.weightings.class_means(values)] if evaluator.weightings else []
    return np.column_stack([means, *replicates])


def _cllr(llrs: Vector, evaluator: Evaluator) -> Vector:
    bits = np.logaddexp(0, np.where(evaluator.labels == TARGET, -llrs, llrs)) / np.log(2)
    return _class_means(bits, evaluator).mean(axis=0)


def _interval(name: str, unit: str, estimate: Vector, evaluator: Evaluator) -> Record:
    low, high = bounds(estimate[1:], evaluator.widening)
    return {
        f"{name}{unit}": float(estimate[0]),
        f"{name}_low{unit}": low,
        f"{name}_high{unit}": high,
    }
