"""The jobs that fuse and evaluate each run, and the one that concludes an experiment."""

from dataclasses import dataclass
from typing import Any

from scorenorm.errors import ScorenormError, a_few
from scorenorm.pipeline.plan.fitted import FittedPlanner
from scorenorm.pipeline.plan.run import PlannedExperiment, Run
from scorenorm.store.jobs import Job, Plan


@dataclass(frozen=True)
class PlannedEvaluation:
    conclusion: Job  # holds the tables of `evaluation.tables.Conclusion`
    normalised: list[dict[str, Job]]  # for each run, by method, with `fused`
    tunings: list[dict[str, Any] | None]  # for each run, the jobs of its tuning run


def plan_evaluation(
    plan: Plan, experiment: PlannedExperiment, tuning: PlannedExperiment | None, *, seed: int
) -> PlannedEvaluation:
    settings = experiment.settings
    folding = {"folds": settings.folds, "seed": seed}
    objective = {
        "name": settings.objective,
        "target_prior": settings.costs["effective_priors"][0],
        "false_alarm_rate": settings.false_alarm_rate,
    }
    scored, tunings, evaluations = [], [], []
    for run in experiment.runs:
        label = f"experiments.{experiment.name}.systems.{run.system}"
        fitted = FittedPlanner(plan, label, settings, seed)
        counterpart = _counterpart(run, experiment, tuning) if tuning else None
        ours = fitted.scored(run, counterpart)
        # To compete with the other methods on the tuning run, a fitted one is held out there too.
        theirs = fitted.scored(counterpart, None) if counterpart else None
        scored.append(ours)
        tunings.append(theirs)
        evaluations.append(
            plan.add(
                "evaluate",
                "pipeline.stages.evaluate:evaluate",
                label=label,
                inputs={"run": ours, "tuning": theirs},
                params={
                    "objective": objective,
                    "costs": settings.costs,
                    "group_by": settings.group_by,
                    "replicates": settings.bootstrap_draws,
                    **folding,
                },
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
    return PlannedEvaluation(conclusion, [each["methods"] for each in scored], tunings)


def _counterpart(run: Run, experiment: PlannedExperiment, tuning: PlannedExperiment) -> Run:
    """The tuning run of the same system and variant; their repeats are taken in turn."""
    place = f"experiments.{experiment.name}.tune_on: `{tuning.name}`"
    alike = [
        each for each in tuning.runs if (each.system, each.variant) == (run.system, run.variant)
    ]
    if not alike:
        variant = f" with {run.variant}" if run.variant else ""
        raise ScorenormError(
            f"{place} has no system `{run.system}`{variant}. "
            "Give both experiments the same systems and sweeps."
        )
    if alike[0].members.keys() != run.members.keys():
        raise ScorenormError(f"{place} gives `{run.system}` other members. Make `of` the same.")
    if missing := [method for method in run.normalised if method not in alike[0].normalised]:
        raise ScorenormError(f"{place} lacks the methods {a_few(missing)}. Add them there.")
    return alike[run.repeat % len(alike)]


def _outline(run: Run) -> dict[str, Any]:
    """An `evaluation.panel.RunDescription`."""
    names = "system variant protocol_variant repeat system_settings protocol_settings"
    return {name: getattr(run, name) for name in names.split()}
