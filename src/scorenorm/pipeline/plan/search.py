"""The jobs that search an experiment's recordings."""

from functools import partial

from scorenorm.pipeline.plan.evaluation import PlannedEvaluation
from scorenorm.pipeline.plan.run import PlannedExperiment
from scorenorm.store.jobs import Job, Plan
from scorenorm.systems.registry import SCORERS

STAGE = "pipeline.stages.search"


def plan_search(
    plan: Plan, experiment: PlannedExperiment, planned: PlannedEvaluation, *, seed: int, shards: int
) -> list[Job]:
    """For each run, the job that holds its rows of search.csv."""
    settings, measured = experiment.settings, []
    for index, run in enumerate(experiment.runs):
        module = SCORERS[run.system_settings["type"]].partition(":")[0]
        add = partial(
            plan.add,
            "search",
            label=f"experiments.{experiment.name}.systems.{run.system}",
            views={"scorer": plan.code.digest(module)},  # which the stages import by its name
        )
        system = {"system": run.system_settings | {"seed": seed}}
        parts = {"parts": {**run.parts, "protocol": run.protocol, "raw": run.raw}}
        outsiders = {role: job for role in ("world", "cohort") if (job := getattr(run, role))}
        prepared = add(f"{STAGE}:prepare", inputs=parts | {"outsiders": outsiders}, params=system)
        inputs = parts | {"prepared": prepared}
        drawn = system | {"programmes": run.protocol_settings["programmes"], "repeat": run.repeat}
        heard = [
            add(
                f"{STAGE}:listen",
                inputs=inputs | {"manifest": experiment.manifests[0], "outsiders": outsiders},
                params=drawn | {"shard": shard, "shards": shards},
            )
            for shard in range(shards)
        ]
        key = {name: getattr(run, name) for name in ("system", "variant", "repeat")}
        key |= {"experiment": experiment.name, "synthetic": experiment.synthetic}
        scores = {"run": planned.scored[index], "tuning": planned.tunings[index]}
        params = system | settings.model_dump(include={"false_alarm_rate", "folds"})
        params |= {"replicates": settings.bootstrap_draws, "key": key}
        job = add(f"{STAGE}:measure", inputs={**inputs, **scores, "heard": heard}, params=params)
        measured.append(job)
    return measured
