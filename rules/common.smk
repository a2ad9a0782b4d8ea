# A job is named by its `key`, a hash of all that decides its output. These functions look up its
# inputs and its label in the plan.

import shlex
import sys

from scorenorm.pipeline.workflow.bundled import PACKAGE, ROOT
from scorenorm.pipeline.workflow.captions import caption_files


def in_results(pattern):
    return str(session.results / pattern)


def outputs_of(producer):
    """What a job reads from that rule. Its key covers these files, so their times do not count."""
    return ancient(lambda wildcards: planned_inputs(wildcards).get(producer, []))


def outputs_of_other_rules():
    """What a job reads from rules that its own does not name, as a new system's job may."""

    def paths(wildcards):
        named = getattr(rules, session.jobs[wildcards.key].rule).input.keys()
        planned = planned_inputs(wildcards)
        return [path for rule in planned if rule not in named for path in planned[rule]]

    return ancient(paths)


def planned_inputs(wildcards):
    job, asked = session.jobs[wildcards.key], workflow.dag_settings
    return session.inputs(job, forced=asked.forceall or job.rule in asked.forcerun)


# Snakemake neither records nor compares a param whose function takes `output`. The key covers all
# that counts, and recording any param would cost Snakemake an import of pandas.


def job_label(wildcards, output):
    return session.jobs[wildcards.key].label


def command_of(script):
    """`script:` is slower to start, and fails on a Python whose path holds a space."""

    def command(wildcards, output):
        methods = {each.name for each in workflow.deployment_settings.deployment_method}
        python = "python" if "CONDA" in methods else sys.executable
        path = ROOT / "workflow_scripts" / script
        return shlex.join([python, str(path), str(PACKAGE.parent)])

    return command


def doubling(first):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)


def planned_threads(wildcards):
    return session.jobs[wildcards.key].params.get("threads", 1)


def gpus_needed(wildcards):
    providers = session.jobs[wildcards.key].params["providers"]
    on_gpu = ("cuda", "tensorrt", "nvtensorrt", "rocm", "migraphx")
    return int(any(name.lower().startswith(on_gpu) for name in providers))


def reported_files():
    """What `snakemake --report` shows: the published files, once they are up to date."""
    files = caption_files(session.results, session.current)
    return [report(path, caption=text, category=group) for path, text, group in files]
