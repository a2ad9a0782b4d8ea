"""The jobs of an experiment without labels, which is scored and not measured."""

from typing import Any

from scorenorm.norms.catalogue import find_learnt
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.pipeline.plan.fitted import FittedPlanner
from scorenorm.pipeline.plan.normalise import plugin_key
from scorenorm.pipeline.plan.run import PlannedExperiment
from scorenorm.pipeline.plan.tuning import counterparts
from scorenorm.store.jobs import Job, Plan, map_inputs


def plan_submission(
    plan: Plan, experiment: PlannedExperiment, tuning: PlannedExperiment, conclusion: Job, seed: int
) -> list[tuple[Job, dict[str, Any]]]:
    """For each run, its job and its entry in the index that `export` reads."""
    settings, planned = experiment.settings, []
    runs = list(dict.fromkeys((run.system, run.variant) for run in experiment.runs))
    plugins = list(filter(is_plugin, tuning.settings.methods))
    with_plugins = [
        method
        for method in settings.methods
        if is_plugin(method) or (plugins and find_learnt(method).combines)
    ]
    for run in experiment.runs:
        matched = counterparts(plan, run, experiment, tuning)
        other = matched.runs[run.repeat % len(matched.runs)]
        ours, theirs = (
            FittedPlanner(
                plan, f"experiments.{each.name}.systems.{run.system}", each.settings, seed
            )
            for each in (experiment, tuning)
        )
        development = theirs.scored(other, None)
        fitted = [
            method
            for method in development["methods"]
            if method in ("none", *settings.methods) and method not in other.normalised
        ]
        sources: dict[str, Any] = {
            "development": development,
            "fitted": {
                method: {
                    "systems": ours.inputs(method, run, stressed=True),
                    "tuning": theirs.inputs(method, other),
                }
                for method in fitted
            },
        }
        own: dict[str, Any] = {"protocol": run.protocol, "raw": run.raw, "methods": {}}
        about = {"experiment": experiment.name, "tune_on": tuning.name, "repeat": run.repeat}
        job = plan.add(
            "submit",
            "pipeline.stages.submit:submit",
            label=ours.label,
            inputs={
                **sources,
                "run": own,
                "conclusion": conclusion,
                "chosen_on": [each.protocol for each in matched.runs],
                "outsiders": matched.outsiders,
            },
            params={
                "task": settings.task,
                "stacked": {method: theirs.stacked(method) for method in fitted},
                "about": about | {"run": [run.system, run.variant], "runs": runs},
                "methods": settings.methods,
                "sizes": settings.cohort_sizes,
                "with_plugins": with_plugins,
                "uses_cohort": matched.uses_cohort,
                "other_files": matched.other_files,
            },
            **plugin_key(plan, plugins if with_plugins else []),
        )
        entry = {"experiment": experiment.name, "system": run.system, "variant": run.variant}
        jobs = own | {"submission": sources | {"scored": job}}
        outputs = map_inputs(lambda each: each.output, jobs)
        planned.append((job, entry | {"repeat": run.repeat} | outputs))
    return planned
