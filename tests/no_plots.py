"""Plots take most of a small run's time. As a script, this is Snakemake without them."""

from unittest import mock

from scorenorm.pipeline.plan import workflow
from scorenorm.store.artifact import write_artifact


def without_plots():
    """While this patch lasts, planning stores an empty output for each job that would plot."""
    plan_plots = workflow.plan_plots

    def plan_and_skip(plan, *arguments, **keywords):
        jobs = plan_plots(plan, *arguments, **keywords)
        for job in jobs:
            if not (plan.store / job.output).exists():
                with write_artifact(plan.store / job.output) as out:
                    out.json("plots", [])
        return jobs

    return mock.patch.object(workflow, "plan_plots", plan_and_skip)


if __name__ == "__main__":
    from snakemake.cli import main

    with without_plots():
        main()
