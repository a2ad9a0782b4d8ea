"""Run one planned job."""

import resource
import warnings
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.pipeline.workflow.job_log import logged
from scorenorm.pipeline.workflow.plan_file import read_entry
from scorenorm.progress import log
from scorenorm.store.artifact import Artifact, write_artifact
from scorenorm.store.jobs import Job, Plan, map_inputs
from scorenorm.store.notes import Note


def run_job(job: Job, store: Path) -> None:
    """The output appears whole, with its inputs' notes, or not at all."""
    _require_as_planned(job, store)
    opened = {path: Artifact(store / path) for path in job.input_paths()}
    inputs = map_inputs(opened.get, job.inputs)
    with write_artifact(store / job.output) as out:
        # Notes of an input that the key covers only in part could go stale here.
        for path in dict.fromkeys(job.input_paths(skip=job.partly_read)):
            out.notes += opened[path].notes
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ScorenormWarning)
            resolve_name(job.function)(out, **inputs, **job.params)
        for category, message in dict.fromkeys((w.category, str(w.message)) for w in caught):
            log.warning("%s: warning: %s", job.label, message)
            if category is ScorenormWarning:
                out.notes.append(Note("warning", "", message))
        _require_as_planned(job, store)


def _require_as_planned(job: Job, store: Path) -> None:
    """Otherwise the output would be stored under the key of different code or data."""
    now = Plan(store)
    changed = [path for path, planned in job.files.items() if now.files.digest(path) != planned]
    if now.code.source_digest(job.function.partition(":")[0]) != job.source:
        changed.append("scorenorm's code")
    if changed:
        raise ScorenormError(f"{changed[0]} changed during the run. Run the same command again.")


def run_with_inputs(plan: Plan, job: Job) -> Artifact:
    """Without Snakemake: run what is missing of `job` and of the jobs that it reads."""
    if not (plan.store / job.output).exists():
        for path in job.input_paths():
            run_with_inputs(plan, plan.jobs[path])
        try:
            run_job(job, plan.store)
        except ScorenormError as error:
            raise ScorenormError(f"{job.label}: {error}") from error
    return Artifact(plan.store / job.output)


def run_planned_job(results: str, output: str, log_file: str) -> None:
    """The entry point of every rule. `output` is a path under the store."""
    job = Job(**read_entry(Path(results), output))
    with suppress(ValueError):  # a large sweep has more inputs than the usual 1,024 open files
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with logged(job.label, log_file):
        log.debug("%s: %s %s", job.label, job.function, job.params)
        run_job(job, Path(results) / "store")
