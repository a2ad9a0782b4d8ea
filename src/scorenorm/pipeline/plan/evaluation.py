"""The jobs that fuse and evaluate each run, and the one that concludes an experiment."""

import os
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from scorenorm.formats.text import joined_paths
from scorenorm.norms.catalogue import METHODS
from scorenorm.pipeline.plan.fitted import FittedPlanner
from scorenorm.pipeline.plan.run import PlannedExperiment, Run
from scorenorm.pipeline.plan.tuning import counterparts
from scorenorm.store.jobs import Inputs, Job, Plan
from scorenorm.tasks.registry import TASKS

# A shard's imports take as long as measuring about a tenth of this many scores.
SCORES_PER_SHARD = 40_000_000
_SCORES_PER_ROW = 30_000  # what a row costs however few trials it has
_BYTES_PER_TRIAL = 40
_TYPICAL_SIZES = {"log": 15, "all": 100}


@dataclass(frozen=True)
class PlannedEvaluation:
    conclusion: Job  # holds the tables of `evaluation.tables.Conclusion`
    scored: list[dict[str, Any]]  # for each run, the jobs of a `ScoredRun`
    tunings: list[dict[str, Any] | None]  # for each run, the jobs of its tuning run
    stressed: list[list[dict[str, Any]]]  # for each run, the jobs of each of `Run.stressed`
    texts: list[list[Job]]  # for each run, `Run.texts` here and where thresholds are fitted

    @cached_property
    def normalised(self) -> list[dict[str, Job]]:
        """For each run, by method, with `fused`."""
        return [each["methods"] for each in self.scored]


def plan_evaluation(
    plan: Plan, experiment: PlannedExperiment, tuning: PlannedExperiment | None, *, seed: int
) -> PlannedEvaluation:
    settings = experiment.settings
    objective = {
        "name": settings.objective,
        "target_prior": settings.costs["effective_priors"][0],
        "false_alarm_rate": settings.false_alarm_rate,
    }
    params = {
        "objective": objective,
        "costs": settings.costs,
        "replicates": settings.bootstrap_draws,
        "folds": settings.folds,
        "seed": seed,
    }
    scored, tunings, stressed, texts, evaluations = [], [], [], [], []
    tuned: dict[tuple[str, str], tuple[Job, list[Run]]] = {}
    for run in experiment.runs:
        label = f"experiments.{experiment.name}.systems.{run.system}"
        fitted = FittedPlanner(plan, label, settings, seed)
        job = counterpart = None
        if tuning:
            if (key := (run.system, run.variant)) not in tuned:
                tuned[key] = _plan_tuning(fitted, run, experiment, tuning, objective)
            job, repeats = tuned[key]
            counterpart = repeats[run.repeat % len(repeats)]
        scored.append(_with_stressed(fitted, run, counterpart))
        tunings.append(_with_stressed(fitted, counterpart, None) if counterpart else None)
        stressed.append(fitted.stressed(run, counterpart))
        inputs: Inputs = {"run": scored[-1], "tuning": tunings[-1], "tuned": job}
        add, shards = partial(plan.add, "evaluate", label=label), _shards(run, experiment)
        measured = [
            add(
                "pipeline.stages.evaluate:measure_shard",
                inputs=inputs,
                params=params | {"shard": shard, "shards": shards},
            )
            for shard in range(shards if shards > 1 else 0)
        ]
        texts.append([each.texts for each in (run, counterpart or run) if run.texts and each.texts])
        evaluations.append(
            add(
                "pipeline.stages.evaluate:evaluate",
                inputs={**inputs, "measured": measured, "texts": texts[-1]},
                params=params | settings.model_dump(include={"group_by", "wrong_text_rate"}),
            )
        )
    described = {
        "name": experiment.name,
        "task": settings.task,
        "synthetic": experiment.synthetic,
        "tune_on": settings.tune_on,
    }
    runs = [_outline(run) for run in experiment.runs]
    conclusion = plan.add(
        "conclude",
        "pipeline.stages.conclude:conclude",
        label=f"experiments.{experiment.name}",
        inputs={"evaluations": evaluations, "scored": scored, "tunings": tunings},
        params={"runs": runs, "objective": objective, "experiment": described},
    )
    return PlannedEvaluation(conclusion, scored, tunings, stressed, texts)


def _with_stressed(fitted: FittedPlanner, run: Run, tuning: Run | None) -> dict[str, Any]:
    stressed: dict[str, dict[str, Any]] = {}
    for (enrol, test, _), jobs in zip(run.stressed, fitted.stressed(run, tuning), strict=True):
        stressed.setdefault(enrol, {})[test] = jobs
    return fitted.scored(run, tuning) | {"stressed": stressed}


def _plan_tuning(
    fitted: FittedPlanner,
    run: Run,
    experiment: PlannedExperiment,
    tuning: PlannedExperiment,
    objective: dict[str, Any],
) -> tuple[Job, list[Run]]:
    """The job that measures the run's rows in the tuning experiment, and that one's repeats."""
    theirs = counterparts(fitted.plan, run, experiment, tuning)
    ours = [e for e in experiment.runs if (e.system, e.variant) == (run.system, run.variant)]
    job = fitted.plan.add(
        "evaluate",
        "pipeline.stages.tune:tune",
        label=fitted.label,
        inputs={
            "runs": [{"protocol": each.protocol, "raw": each.raw, "methods": {}} for each in ours],
            # To compete with the other methods there, a fitted one is held out there too.
            "tunings": [fitted.scored(each, None) for each in theirs.runs],
            "outsiders": theirs.outsiders,
        },
        params={
            "objective": objective,
            "uses_cohort": theirs.uses_cohort,
            "other_files": theirs.other_files,
        },
    )
    return job, theirs.runs


def _shards(run: Run, experiment: PlannedExperiment) -> int:
    """From a rough count of the scores to measure. It changes no result."""
    settings, task = experiment.settings, experiment.settings.task
    sizes = settings.cohort_sizes
    per_method = _TYPICAL_SIZES[sizes] if isinstance(sizes, str) else len(sizes)
    sized = sum(m not in METHODS[task] or METHODS[task][m].sized for m in settings.methods)
    rows = sized * per_method + len(settings.methods) - sized
    listed = settings.probes or (not TASKS[task].has_watchlist and settings.trials)
    trials = sum(map(os.path.getsize, joined_paths(listed))) // _BYTES_PER_TRIAL if listed else 0
    return min(rows * (trials + _SCORES_PER_ROW) // SCORES_PER_SHARD, len(settings.methods))


def _outline(run: Run) -> dict[str, Any]:
    """An `evaluation.panel.RunDescription`."""
    names = "system variant protocol_variant repeat system_settings protocol_settings"
    return {name: getattr(run, name) for name in names.split()}
