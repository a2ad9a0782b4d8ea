"""The plan as the rules see it."""

import os
import re
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorenorm.errors import ScorenormError
from scorenorm.pipeline.plan.score_files import plan_score_file
from scorenorm.pipeline.workflow.job_log import exit_on_error
from scorenorm.pipeline.workflow.lock import run_lock
from scorenorm.pipeline.workflow.outcome import outcome_of
from scorenorm.pipeline.workflow.ownership import foreign_files_error
from scorenorm.pipeline.workflow.plan_file import read_jobs, write_plan
from scorenorm.pipeline.workflow.publish import KEYS, Publication, outdated
from scorenorm.progress import UNDER_BAR, log, show_progress
from scorenorm.store.digests import digest_of
from scorenorm.store.jobs import Job
from scorenorm.store.names import file_name
from scorenorm.store.published import RESULTS, Receipt, read_receipts

if TYPE_CHECKING:
    from scorenorm.pipeline.plan.workflow import Workflow

MAIN_FILES = (RESULTS, "comparisons.csv", "claims.csv", "report.html")


def publications_of(workflow: "Workflow") -> dict[str, Publication]:
    """What every run publishes, by name: the listings, then the tables, page and plots."""
    planned = [Publication(name, [job.output], []) for name, job in workflow.listings.items()]
    planned.append(Publication(RESULTS, [job.output for job in workflow.results], workflow.scores))
    return {each.name: each for each in planned}


class Session:
    """One start of Snakemake. Only the main process plans; a cluster job reads its plan."""

    def __init__(self, given: Mapping[str, Any], files: Sequence[Any], *, main: bool) -> None:
        self.current: dict[str, Receipt] = {}  # the publications that are up to date
        self._publications: dict[str, Publication] = {}
        self._listings: list[str] = []
        self._experiments: list[str] = []
        self._started: float | None = None
        with exit_on_error():
            if main:
                self._plan(given, [Path(os.path.relpath(file)) for file in files])
            else:
                self.results = Path(os.path.expanduser(str(given.get("results") or "results")))
                self.jobs = {job.key: job for job in read_jobs(self.results).values()}

    def _plan(self, given: Mapping[str, Any], files: list[Path]) -> None:
        from scorenorm.pipeline.workflow.loading import load

        show_progress()
        config, workflow = load(given, files)
        self.results, self._workflow = config.results, workflow
        self.jobs = {job.key: job for job in workflow.plan.jobs.values()}
        self._listings, self._experiments = list(workflow.listings), list(config.experiments)
        self._publications = publications_of(workflow)
        self._refuse_foreign_files()
        receipts = self._receipts = read_receipts(self.results)
        for name in receipts.keys() - self._publications.keys():
            with suppress(ScorenormError):  # it is another config's
                self._add_score_file(name)
        stale = outdated(receipts, self._keys())
        self.current = {
            name: receipt
            for name, receipt in receipts.items()
            if name not in stale and self._is_whole(receipt)
        }
        if stale:  # publishing the tables withdraws these
            self.current.pop(RESULTS, None)
        workflow.plan.save_caches()
        if UNDER_BAR in os.environ and RESULTS in self.current:
            self.finish(failed=False)  # Snakemake calls no hook when it has nothing to do

    def _keys(self) -> dict[str, str]:
        return {name: each.key for name, each in self._publications.items()}

    def _add_score_file(self, name: str) -> None:
        job = plan_score_file(self._workflow.plan, self._workflow.scores, name)
        self.jobs[job.key], self._publications[name] = job, Publication(name, [job.output], [])

    def _is_whole(self, receipt: Receipt) -> bool:
        inputs, digest = self._publications[receipt.name].inputs, self._workflow.plan.files.digest
        return all(os.path.exists(self._stored(path)) for path in inputs) and all(
            (self.results / path).is_file() and digest(self.results / path) == published
            for path, published in receipt.files.items()
        )

    def _refuse_foreign_files(self) -> None:
        """What can be told before any work. Publishing checks every file."""
        if any((self.results / sign).exists() for sign in ("store/plan.jsonl", "logs/publish")):
            return
        if foreign := list(filter(os.path.exists, self.targets())):
            raise foreign_files_error(foreign)

    def _stored(self, output: str) -> str:
        return str(self.results / "store" / output)

    def targets(self) -> list[str]:
        return [str(self.results / name) for name in (*MAIN_FILES, *self._listings)]

    def listing_pattern(self) -> str:
        """A regular expression for the files that are published one by one."""
        experiments = "|".join(re.escape(file_name(name)) for name in self._experiments)
        return "|".join([*map(re.escape, self._listings), rf"(?:{experiments})/scores/.+\.txt"])

    def inputs(self, job: Job, *, forced: bool) -> dict[str, list[str]]:
        """The paths that a job reads, by the rule that makes them.

        A finished job lists no missing input, or Snakemake would remake it and rerun the job.
        """
        finished = not forced and os.path.exists(self._stored(job.output))
        store, paths = self._stored(""), defaultdict(list)
        for output in dict.fromkeys(job.input_paths()):
            if not finished or os.path.exists(f"{store}/{output}"):
                paths[output.partition("/")[0]].append(f"{store}/{output}")
        return paths

    def publication(self, name: str) -> Publication:
        if name not in self._publications:
            with exit_on_error():
                self._add_score_file(name)
                self._workflow.plan.save_caches()
                if self._started:  # a user's checkpoint has extended the DAG
                    self._write_plan()
        return self._publications[name]

    def published_from(self, name: str) -> list[str]:
        return [self._stored(path) for path in self.publication(name).inputs]

    def republishing_trigger(self, name: str) -> list[str]:
        """A file newer than the published ones, if those are out of date.

        Snakemake compares only times, and the planned sources may be older than stale results.
        """
        if name in self.current:
            return []
        names = [*(MAIN_FILES if name == RESULTS else [name]), f"store/published/{name}.done"]
        times = [path.stat().st_mtime for each in names if (path := self.results / each).exists()]
        newest = max(times, default=0)
        trigger = Path(self._stored(f"cache/republish-{digest_of(name)}"))
        with exit_on_error():
            trigger.parent.mkdir(parents=True, exist_ok=True)
            trigger.write_text(uuid.uuid4().hex)  # or Snakemake would know its checksum
            if trigger.stat().st_mtime <= newest:  # coarse or skewed file times
                os.utime(trigger, (newest + 1, newest + 1))
                time.sleep(1)  # Snakemake refuses an output older than its input
        return [str(trigger)]

    def start(self) -> None:
        with exit_on_error():
            self._lock = run_lock(self.results)
            if read_receipts(self.results) != self._receipts:
                raise ScorenormError(
                    f"{self.results}: another run published here while this one was being "
                    "planned. Run again, or set `results` to another folder."
                )
            self._write_plan()
        self._started = os.path.getmtime(self._stored("plan.jsonl"))
        log.debug("started", extra={"log_file": self.results / "logs" / "snakemake.log"})

    def _write_plan(self) -> None:
        entries = {job.output: vars(job) for job in self._workflow.plan.jobs.values()}
        entries |= {each.key: each._asdict() for each in self._publications.values()}
        write_plan(self.results, entries | {KEYS: self._keys()})

    def finish(self, *, failed: bool) -> None:
        with exit_on_error():
            key = self._publications[RESULTS].key
            outcome = outcome_of(self.results, key, self._fresh_logs(), failed=failed)
            if UNDER_BAR in os.environ:
                log.debug("finished", extra={"outcome": outcome})
            else:
                output = sys.stderr if failed else sys.stdout
                print("", *outcome.errors, outcome.summary, sep="\n", file=output)

    def _fresh_logs(self) -> list[Path]:
        if self._started is None:
            return []
        logs = [self.results / "logs" / job.rule / f"{job.key}.log" for job in self.jobs.values()]
        logs += self.results.glob("logs/publish/**/*.log")
        return [path for path in logs if path.exists() and path.stat().st_mtime >= self._started]
