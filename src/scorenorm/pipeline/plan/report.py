"""The jobs that draw an experiment's plots and write the tables and the page.

A member `files/<path>` of their artifacts is published as `<path>` in the results folder.
"""

import math
from typing import Any

from scorenorm.norms.families.plugin import is_plugin
from scorenorm.pipeline.plan.evaluation import PlannedEvaluation
from scorenorm.pipeline.plan.run import PlannedExperiment, Run
from scorenorm.report.outline import MOST_FEATURED, Outline, RunOutline
from scorenorm.store.jobs import Inputs, Job, Plan
from scorenorm.systems.registry import UNBUNDLED
from scorenorm.tasks.registry import TASKS

PLOTS_PER_JOB = 6  # a job's imports take as long as two to four
_PLOTS_OF_ALL_TASKS = 7


def plan_plots(
    plan: Plan, experiment: PlannedExperiment, planned: PlannedEvaluation, *, seed: int
) -> list[Job]:
    """The jobs that share the plots of the first repeat."""
    runs: list[Inputs] = [
        {
            "protocol": experiment.runs[index].protocol,
            "raw": experiment.runs[index].raw,
            "normalised": dict(sorted(planned.normalised[index].items())),
            "stressed": planned.scored[index]["stressed"],
            "tuning": planned.tunings[index],
        }
        for index in _first_repeat(experiment)
    ]
    folding = {"folds": experiment.settings.folds, "seed": seed}
    systems = len({run.system for run in experiment.runs})
    plotted = min(len(runs), max(systems, MOST_FEATURED))
    count = 2 + plotted * (_PLOTS_OF_ALL_TASKS + len(TASKS[experiment.settings.task].plots))
    params = {"experiment": _outline(experiment), "folding": folding}
    shards = math.ceil(count / PLOTS_PER_JOB)
    return [
        plan.add(
            "plots",
            "pipeline.stages.plots:plots",
            label=f"experiments.{experiment.name}",
            inputs={"conclusion": planned.conclusion, "runs": runs},
            params=params | {"shard": shard, "shards": shards},
        )
        for shard in range(shards)
    ]


def plan_report(
    plan: Plan,
    experiments: list[tuple[PlannedExperiment, PlannedEvaluation, list[Job]]],
    provenance: dict[str, Any],
    submissions: list[Job],
    searches: dict[str, list[Job]],
) -> Job:
    """The job whose artifact also holds `summary.txt`, a few lines for the terminal."""
    ordered = sorted(experiments, key=lambda each: each[0].name)
    sources: dict[str, Inputs] = {
        each.name: {"conclusion": planned.conclusion, "manifests": each.manifests, "plots": plots}
        for each, planned, plots in ordered
    }
    outlines = [_outline(each) for each, _, _ in ordered]
    return plan.add(
        "report",
        "pipeline.stages.report:report",
        label="report",
        inputs={"sources": sources, "submissions": submissions, "searches": searches},
        params={
            "experiments": outlines,
            "provenance": provenance,
            "results": str(plan.store.parent),
        },
    )


def _first_repeat(experiment: PlannedExperiment) -> list[int]:
    """Indices of its runs, by the system's name and then in the order of the sweep."""
    runs = experiment.runs
    indices = [index for index, run in enumerate(runs) if run.repeat == 0]
    return sorted(indices, key=lambda index: runs[index].system)


def _outline(experiment: PlannedExperiment) -> Outline:
    settings = experiment.settings
    return {
        "name": experiment.name,
        "task": settings.task,
        "synthetic": experiment.synthetic,
        "repeats": settings.repeats,
        "tune_on": settings.tune_on,
        "target_prior": settings.target_prior[0],
        "effective_prior": settings.costs["effective_priors"][0],
        "false_alarm_rate": settings.false_alarm_rate,
        "runs": [_run_outline(experiment, index) for index in _first_repeat(experiment)],
    }


def _bundles(run: Run) -> bool:
    settings = run.system_settings
    if settings["type"] in UNBUNDLED or settings.get("extractor"):  # a bundle holds no code
        return False
    return not settings.get("cohort_match") and all(map(_bundles, run.members.values()))


def _run_outline(experiment: PlannedExperiment, index: int) -> RunOutline:
    run = experiment.runs[index]
    return {
        "system": run.system,
        "variant": run.variant,
        "protocol_variant": run.protocol_variant,
        "repeat": run.repeat,
        "adaptation": run.system_settings.get("adaptation"),
        "enrol_utterances": run.protocol_settings.get("enrol_utterances"),
        "fusion": bool(run.members),
        "bundles": _bundles(run)
        and bool(run.texts or not TASKS[experiment.settings.task].has_text),
        "trained_plugins": [
            name
            for name in filter(is_plugin, experiment.settings.methods)
            if name not in next(iter(run.members.values()), run).normalised
        ],
    }
