"""Run a config's jobs in this process, without Snakemake."""

import csv
from contextlib import nullcontext

from scorenorm.norms.normalised import Normalised
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.pipeline.workflow.publish import publish
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.pipeline.workflow.session import publications_of
from scorenorm.store.published import RESULTS

from no_plots import without_plots


def plan_config(config, *, plots=True):
    checked = check_config(config)
    with nullcontext() if plots else without_plots():
        return checked, plan_workflow(checked)


def run_config(config, until=None, *, plots=True):
    """Publish the results; or run only the jobs of the rule `until`, and return their artifacts."""
    checked, workflow = plan_config(config, plots=plots)
    plan = workflow.plan
    if until:
        jobs = [job for job in plan.jobs.values() if job.rule == until]
        return [run_with_inputs(plan, job) for job in jobs]
    for job in plan.jobs.values():
        run_with_inputs(plan, job)
    publications = publications_of(workflow)
    keys = {name: each.key for name, each in publications.items()}
    for name, publication in publications.items():
        publish(publication, checked.results, keys if name == RESULTS else None)
    return checked.results


def normalised(config):
    """The stored scores of a config's only run, by method."""
    workflow = plan_config(config, plots=False)[1]
    plan, [run] = workflow.plan, workflow.scores
    return {
        method: Normalised(run_with_inputs(plan, plan.jobs[output]), method)
        for method, output in run["methods"].items()
    }


def read_rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
