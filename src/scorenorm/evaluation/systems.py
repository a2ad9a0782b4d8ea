"""Systems and variants against each other, and the one that is recommended overall."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.evaluation.contrast import Contrast, Estimate, best_against_best, paired
from scorenorm.evaluation.held_out import HeldOut
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.pair_metrics import worst_false_alarms
from scorenorm.evaluation.panel import Panel
from scorenorm.evaluation.safety import precedence
from scorenorm.evaluation.scored_run import Candidate, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.summary import MISS_OR_MISIDENTIFIED, Evaluator, bounds
from scorenorm.protocols.trials import Side
from scorenorm.scores import NONTARGET
from scorenorm.tasks.task import Task

MOST_PAIRED = 20  # systems and variants; more are compared only with the best
LEAST_SHARE = 0.5  # of the shorter list's trials, in each class


class Contender:
    """A system and variant at the row that was chosen among all, or among one `method`'s."""

    def __init__(self, panel: Panel, row: Candidate, method: str | None = None) -> None:
        self.panel, self.row = panel, row
        self.choosable = panel.choosable_of(method) if method else panel.choosable
        self.protocol, variant = panel.run["protocol_variant"], panel.run["variant"]
        self.name = f"{panel.run['system']} ({variant})" if variant else panel.run["system"]
        self.trials: int = sum(each["trials"] for each in panel.facts)


class SystemComparison:
    """Inside, lower is always better. The tables show an open set's rate of success instead."""

    def __init__(self, contenders: Sequence[Contender], objective: Objective, task: Task) -> None:
        self._contenders, self._objective, self._task = contenders, objective, task
        self._success = success = task.success_rate(objective.false_alarm_rate)
        self._metric = MISS_OR_MISIDENTIFIED if success else objective.metric
        self._column = success.column if success else objective.column

    def pairs(self, best: Contender | None = None) -> Iterator[dict[str, Any]]:
        """The rows of `tables.SystemPair`. Many are each compared only with the `best`."""
        pairs = list(combinations(self._contenders, 2))
        if len(self._contenders) > MOST_PAIRED:
            best = best or self._ranked(self._contenders)[0]
            pairs = [(each, best) for each in self._contenders if each is not best]
        for own, reference in pairs:
            record = own.panel.run | {
                **own.row.columns,
                "reference_system": reference.panel.run["system"],
                "reference_variant": reference.panel.run["variant"],
                "reference_method": reference.row.method,
                "reference_cohort_size": reference.row.size,
                "metric": self._column,
                "n_trials": own.trials,
                "n_reference_trials": reference.trials,
            }
            yield record | self._compared(own, reference)

    def overall(self) -> Iterator[dict[str, Any]]:
        """The rows of `tables.Overall`. A protocol is no choice of the user's, so each has one."""
        for protocol in dict.fromkeys(each.protocol for each in self._contenders):
            alike = self._ranked([each for each in self._contenders if each.protocol == protocol])
            best, *others = alike
            tied = [each.name for each in others if self._contrast(each, best).tied]
            record = best.panel.run | {
                **best.row.columns,
                "metric": self._column,
                "value": self._shown(self._estimate(best)).value,
                "candidates": len(alike),
                "ties": [] if best.panel.obstacle else tied,
                "worst_fa_pct": best.panel.worst(best.row).get("worst_fa_pct"),
            }
            # In the config's order, since the ranking has seen the held-out speakers.
            panels = [each.panel for each in self._contenders if each in alike]
            if best.panel.standings:
                pooled = min(panels, key=self._pooled_value).run
                record |= {"pooled_system": pooled["system"], "pooled_variant": pooled["variant"]}
            record["held_out_worst_fa_pct"] = self._held_out_worst(best, panels)
            if held_out := self._held_out(best, panels):
                held_out = self._shown(held_out)
                low, high = bounds(held_out.replicates, held_out.widening)
                record |= {
                    "held_out_value": held_out.value,
                    "held_out_low": low,
                    "held_out_high": high,
                }
            yield record

    def _ranked(self, contenders: Sequence[Contender]) -> list[Contender]:
        """The safest first. With `tune_on`, by how they did in that experiment."""
        values = [each.panel.choosable[each.row][self._metric] for each in contenders]
        standings = [e.panel.standings[e.row] for e in contenders if e.panel.standings]
        return [contenders[place] for place in _order(values, standings)]

    def _pooled_value(self, panel: Panel) -> float:
        return panel.choosable[self._objective.pick(panel.choosable)][self._metric]

    def _estimate(self, contender: Contender) -> Estimate:
        return contender.panel.estimate(contender.row, self._metric)

    def _shown(self, estimate: Estimate) -> Estimate:
        if not self._success:
            return estimate
        return replace(estimate, value=100 - estimate.value, replicates=100 - estimate.replicates)

    def _contrast(self, *sides: Contender) -> Contrast:
        """On the same trials. If the rows were picked by this metric, it allows for that."""
        by_another_metric = self._success and self._objective.name != "miss_at_fa"
        for_safety = any(each.row != self._objective.pick(each.choosable) for each in sides)
        if by_another_metric or for_safety or sides[0].panel.tuned:
            return paired(*map(self._estimate, sides))
        return best_against_best(
            *([each.panel.estimate(row, self._metric) for row in each.choosable] for each in sides)
        )

    def _compared(self, own: Contender, reference: Contender) -> dict[str, Any]:
        if own.protocol == reference.protocol:
            return self._columns(self._contrast(own, reference)) | {"n_shared_trials": own.trials}
        repeats = range(len(own.panel.evaluations))
        runs = [[each.panel.scored(at)[0] for each in (own, reference)] for at in repeats]
        shared = [_shared_trials(*pair) for pair in runs]
        record: dict[str, Any] = {"n_shared_trials": sum(len(trials) for trials, _ in shared)}
        if record["n_shared_trials"] == own.trials == reference.trials:
            return self._columns(self._contrast(own, reference)) | record
        counts = f"{record['n_shared_trials']:,} of their {own.trials:,} and {reference.trials:,}"
        if not all(
            _is_enough(pair, trials) for pair, (trials, _) in zip(runs, shared, strict=True)
        ):
            return record | {"note": f"Not compared: they share only {counts} trials."}
        estimates = []
        for side, each in enumerate((own, reference)):
            among = [(pair[side], both[side]) for pair, both in zip(runs, shared, strict=True)]
            evaluators = [
                self._evaluator(each.panel, run.decisions.label[trials], run.speakers.among(trials))
                for run, trials in among
            ]
            if obstacle := next(filter(None, (e.unusable for e in evaluators)), ""):
                return record | {"note": f"Not compared on the {counts} trials shared. {obstacle}"}
            no_interval = next(filter(None, (e.no_interval for e in evaluators)), "")
            by_repeat = [
                evaluator.estimate(run.scores(*each.row)[trials])[self._metric]
                for evaluator, (run, trials) in zip(evaluators, among, strict=True)
            ]
            mean = np.mean([values[:1] if no_interval else values for values in by_repeat], axis=0)
            widening = max(evaluator.widening for evaluator in evaluators)
            estimates.append(Estimate(each.name, mean[0], mean[1:], no_interval, 0, widening))
        columns = self._columns(paired(*estimates))
        note = f"On the trials that they share, {counts}. {columns['note']}".strip()
        return columns | record | {"note": note}

    def _columns(self, contrast: Contrast) -> dict[str, Any]:
        if self._success:
            flipped = contrast.bounds and (-contrast.bounds[1], -contrast.bounds[0])
            first, second = self._shown(contrast.first), self._shown(contrast.second)
            contrast = Contrast(first, second, flipped, contrast.note)
        return contrast.columns

    def _held_out(self, best: Contender, panels: list[Panel]) -> Estimate | None:
        if best.panel.tuned:
            return self._estimate(best)
        if not all(choice for panel in panels for choice in panel.records("choice")):
            return None
        repeats = [self._in_folds(panels, at) for at in range(len(best.panel.evaluations))]
        return best.panel.mean_of("held out", repeats, self._metric)

    def _held_out_worst(self, best: Contender, panels: list[Panel]) -> float | None:
        """The false alarms of the worst pair of conditions, if each fit chooses a system too."""
        panels = [best.panel] if best.panel.tuned else panels
        if not all("chosen_false_alarms" in e for panel in panels for e in panel.evaluations):
            return None
        by_repeat = []
        for at in range(len(best.panel.evaluations)):
            counts = np.array([p.evaluations[at].array("chosen_false_alarms") for p in panels])
            served = counts[self._chosen_by_fits(panels, at), np.arange(counts.shape[1])]
            by_repeat += [worst_false_alarms(served.sum(axis=0), self._objective.false_alarm_rate)]
        return max((each for each in by_repeat if each is not None), default=None)

    def _chosen_by_fits(self, panels: list[Panel], repeat: int) -> Indices:
        """For each fit, the system whose own choice did best."""
        values = [panel.records("choice")[repeat]["metrics"][self._metric] for panel in panels]
        standings = [p.evaluations[repeat].array("chosen_standings") for p in panels if p.standings]
        return _order(values, standings)[0]

    def _in_folds(self, panels: list[Panel], repeat: int) -> Matrix:
        """The estimate if each fit chooses a system too."""
        choices = [panel.records("choice")[repeat] for panel in panels]
        chosen = self._chosen_by_fits(panels, repeat)
        if len(set(chosen)) == 1:
            return panels[chosen[0]].evaluations[repeat].array("held_out")
        facts = panels[0].facts[repeat]
        splits = {
            system: SpeakerSplits(
                *panels[system].scored(repeat), folds=facts["folds"], seed=facts["seed"]
            )
            for system in {0, *chosen.tolist()}
        }
        run = splits[0].run
        system_of_trial = chosen[splits[0].fit_of_trial]
        ranks, labels = np.empty(len(system_of_trial)), run.decisions.label.copy()
        for system in set(chosen.tolist()):
            rows, served = (
                [Candidate(*row) for row in choices[system]["rows"]],
                system_of_trial == system,
            )
            ranks[served] = HeldOut(splits[system], rows).ranks()[served]
            labels[served] = splits[system].run.decisions.label[served]
        return self._evaluator(panels[0], labels, run.speakers).estimate(ranks)

    def _evaluator(self, panel: Panel, labels: Indices, speakers: TrialSpeakers) -> Evaluator:
        replicates, seed = panel.facts[0]["replicates"], panel.facts[0]["seed"]
        open_set = self._task.has_watchlist
        return self._objective.evaluator(labels, open_set, speakers, replicates, seed)


def _order(values: Sequence[Any], standings: Sequence[Matrix]) -> Indices:
    """Of systems, best first. Safety comes first if all of them know their conditions."""
    safety = precedence(np.array(standings)) if len(standings) == len(values) else ()
    return np.lexsort((np.round(values, 10), *safety), axis=0)


def _shared_trials(*runs: ScoredRun) -> tuple[Indices, Indices]:
    """Where each run has the trials that both have: the same model, test speech and truth."""
    tests = _codes([_speech(run.trials.tests) for run in runs])
    models = _codes([run.trials.models.ids for run in runs])
    keys = []
    for run, of_tests, of_models in zip(runs, tests, models, strict=True):
        model = 0 if run.trials.open_set else of_models[run.decisions.model]
        keys.append(
            of_tests[run.decisions.test] << 32 | model << 1 | (run.decisions.label != NONTARGET)
        )
    return np.intersect1d(*keys, return_indices=True)[1:]


def _speech(tests: Side) -> list[str]:
    """Two protocols may give one id to different pieces."""
    return [
        repr((name, tests.utterances.get(name), round(seconds, 2)))
        for name, seconds in zip(tests.ids, tests.seconds, strict=True)
    ]


def _codes(lists: list[list[str]]) -> list[Indices]:
    _, codes = np.unique([*lists[0], *lists[1]], return_inverse=True)
    return np.split(codes.astype(np.int64), [len(lists[0])])


def _is_enough(runs: Sequence[ScoredRun], shared: Indices) -> bool:
    counts = [np.bincount(run.decisions.label != NONTARGET, minlength=2) for run in runs]
    kept = np.bincount(runs[0].decisions.label[shared] != NONTARGET, minlength=2)
    return bool((kept >= LEAST_SHARE * np.minimum(*counts)).all())
