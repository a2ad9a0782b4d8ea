"""Run one planned job."""

import resource
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.pipeline.workflow.changed_inputs import changed_files
from scorenorm.pipeline.workflow.job_log import exit_on_error, logged
from scorenorm.pipeline.workflow.plan_file import read_job
from scorenorm.progress import log
from scorenorm.store.artifact import Artifact, DamagedArtifactError, is_intact, write_artifact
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
    changed = changed_files(job.files, now.files)
    if now.code.source_digest(job.function.partition(":")[0]) != job.source:
        changed.append("scorenorm's code")
    if changed:
        raise ScorenormError(f"{changed[0]} changed during the run. Run the same command again.")


def repairing(
    action: Callable[[], None], inputs: list[str], store: Path, job_of: Callable[[str], Job]
) -> None:
    """Run `action`. If it fails on damaged or missing `inputs`, make those and run it again."""
    try:
        return action()
    except Exception as error:  # a stage may have wrapped the error in its own
        damaged = [path for path in dict.fromkeys(inputs) if not is_intact(store / path)]
        if not damaged and not isinstance(error, DamagedArtifactError):  # else just repaired
            raise
    for job in map(job_of, damaged):
        log.warning("warning: %s was damaged or missing, and is made again.", store / job.output)
        repairing(partial(run_job, job, store), job.input_paths(), store, job_of)
    return action()


def run_with_inputs(plan: Plan, job: Job) -> Artifact:
    """Without Snakemake: run what is missing of `job` and of the jobs that it reads."""
    store, inputs = plan.store, job.input_paths()
    if not (store / job.output).exists():
        for path in inputs:
            run_with_inputs(plan, plan.jobs[path])
        try:
            repairing(partial(run_job, job, store), inputs, store, plan.jobs.__getitem__)
        except ScorenormError as error:
            raise ScorenormError(f"{job.label}: {error}") from error
    return Artifact(store / job.output)


def run_planned_job(output: str, log_file: str) -> None:
    """The entry point of every rule. `output` is RESULTS/store/RULE/KEY.npz."""
    store = Path(output).parents[1]
    job_of = partial(read_job, store.parent)
    with exit_on_error():
        job = job_of(Path(output).relative_to(store).as_posix())
    with suppress(ValueError):  # a large sweep has more inputs than the usual 1,024 open files
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with logged(job.label, log_file):
        log.debug("%s: %s %s", job.label, job.function, job.params)
        repairing(partial(run_job, job, store), job.input_paths(), store, job_of)
