# How every rule finds its inputs and its command in the plan.

import shlex
import sys

from scorenorm.pipeline.workflow.bundled import PACKAGE
from scorenorm.pipeline.workflow.captions import caption_files
from scorenorm.pipeline.workflow.session import MAIN_FILES


wildcard_constraints:
    key="[0-9a-f]+",


def in_results(pattern):
    return f"{session.results}/{pattern}"


def planned_inputs(stage):
    """A key already covers its inputs, so their times must not count."""
    forced = workflow.dag_settings and (
        workflow.dag_settings.forceall or stage in workflow.dag_settings.forcerun
    )
    return ancient(
        lambda wildcards: session.inputs(f"{stage}/{wildcards.key}.npz", forced=forced)
    )


def planned_label(stage):
    return lambda wildcards: session.jobs[f"{stage}/{wildcards.key}.npz"].label


def planned_command(stage):
    return lambda wildcards: f"{adapter('run_job.py')} {stage}/{wildcards.key}.npz"


def adapter(script):
    """The start of a job's command. `script:` would fail on a Python whose path holds a space."""
    methods = {method.name for method in workflow.deployment_settings.deployment_method}
    python = "python" if "CONDA" in methods else sys.executable
    path = f"{workflow.basedir}/workflow_scripts/{script}"
    return shlex.join([python, path, str(PACKAGE.parent), str(session.results)])


def growing(first):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)


def reported_files():
    """What `snakemake --report` shows: the published files, once they are up to date."""
    files = caption_files(session.results, session.current)
    return [report(path, caption=text, category=group) for path, text, group in files]


def disable_backups():
    """`update` stops Snakemake from deleting the published files before their job, or if it fails.

    It would also copy them aside and back. Publishing needs no such copy, a full disk would cut
    it short, and for `results: ../../x` it would land among the user's files.
    """
    persistence = workflow.persistence
    persistence.backup_output = persistence.cleanup_backup = lambda path: None
    persistence.restore_output = lambda path: path.exists()
