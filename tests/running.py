"""Run a config's jobs in this process, without Snakemake."""

import csv
from contextlib import nullcontext
from unittest import mock

from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.pipeline.workflow.publish import Publication, publish
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.store.published import RESULTS

GALLERY = "scorenorm.pipeline.stages.plots.gallery"


def run_config(config, until=None, *, plots=True):
    """Publish the results; or run only the jobs of the rule `until`, and return their artifacts."""
    checked = check_config(config)
    workflow = plan_workflow(checked)
    plan = workflow.plan
    if until:
        jobs = [job for job in plan.jobs.values() if job.rule == until]
        return [run_with_inputs(plan, job) for job in jobs]
    with nullcontext() if plots else mock.patch(GALLERY, return_value=[]):
        for job in plan.jobs.values():
            run_with_inputs(plan, job)
    for name, job in workflow.listings.items():
        publish(Publication(name, [job.output], [], None), checked.results)
    sources = [job.output for job in workflow.results]
    publish(Publication(RESULTS, sources, workflow.scores, None), checked.results)
    return checked.results


def read_rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
