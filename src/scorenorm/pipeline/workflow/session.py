"""The plan as the rules see it."""

import csv
import os
import sys
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scorenorm.errors import ScorenormError, in_words
from scorenorm.pipeline.workflow.lock import run_lock
from scorenorm.pipeline.workflow.ownership import foreign_files_error
from scorenorm.pipeline.workflow.plan_file import read_jobs, write_plan
from scorenorm.pipeline.workflow.publish import Publication
from scorenorm.progress import SENDS_EVENTS, send_event, show_progress
from scorenorm.store.digests import FileDigests, digest_of
from scorenorm.store.jobs import Job
from scorenorm.store.published import RESULTS, Receipt, read_receipts

MAIN_FILES = (RESULTS, "comparisons.csv", "claims.csv", "report.html")


class Session:
    """One start of Snakemake. Only the main process plans; a cluster job reads its plan."""

    def __init__(self, given: Mapping[str, Any], files: Sequence[Any], *, main: bool) -> None:
        self.jobs: dict[str, Job] = {}
        self.publications: dict[str, Publication] = {}
        self.current: dict[str, Receipt] = {}  # the publications that are up to date
        with _exit_on_error():
            if main:
                self._plan(given, [Path(os.path.relpath(file)) for file in files])
            else:
                self.results = Path(os.path.expanduser(str(given.get("results") or "results")))
                self.jobs = read_jobs(self.results)

    def _plan(self, given: Mapping[str, Any], files: list[Path]) -> None:
        from scorenorm.pipeline.workflow.loading import load

        show_progress()
        config, workflow = load(given, files)
        self.results, self.jobs = config.results, workflow.plan.jobs
        for name, job in workflow.listings.items():
            self.publications[name] = Publication(name, [job.output], [], None)
        sources = [job.output for job in workflow.results]
        planned = [*self.publications, RESULTS]
        self.publications[RESULTS] = Publication(RESULTS, sources, workflow.scores, planned)
        self._refuse_foreign_files()
        receipts = self._receipts = read_receipts(self.results)
        for name, receipt in receipts.items():
            if self._is_current(receipt, workflow.plan.files):
                self.current[name] = receipt
        if receipts.keys() - self.publications.keys():  # publishing withdraws another config's
            self.current.pop(RESULTS, None)
        workflow.plan.save_caches()
        if SENDS_EVENTS in os.environ:
            send_event("planned", "")
            if RESULTS in self.current:  # Snakemake calls no hook when it has nothing to do
                self.finish(failed=False)

    def _is_current(self, receipt: Receipt, digests: FileDigests) -> bool:
        publication = self.publications.get(receipt.name)
        return (
            publication is not None
            and receipt.key == publication.key
            and all(os.path.exists(self.stored(path)) for path in publication.inputs)
            and all(
                (self.results / path).is_file() and digests.digest(self.results / path) == digest
                for path, digest in receipt.files.items()
            )
        )

    def _refuse_foreign_files(self) -> None:
        """What can be told before any work. Publishing checks every file."""
        if any((self.results / sign).exists() for sign in ("store/plan.jsonl", "logs/publish")):
            return
        if foreign := list(filter(os.path.exists, self.targets())):
            raise foreign_files_error(foreign)

    def stored(self, output: str) -> str:
        return f"{self.results}/store/{output}"

    def targets(self) -> list[str]:
        listings = [name for name in self.publications if name != RESULTS]
        return [f"{self.results}/{name}" for name in (*MAIN_FILES, *listings)]

    def inputs(self, output: str, *, forced: bool) -> list[str]:
        """A finished job lists no missing input, or Snakemake would remake it and rerun the job."""
        paths = [self.stored(path) for path in dict.fromkeys(self.jobs[output].input_paths())]
        if not forced and os.path.exists(self.stored(output)):
            return [path for path in paths if os.path.exists(path)]
        return paths

    def published_from(self, name: str) -> list[str]:
        if name not in self.publications:
            listed = ", ".join(self.targets())
            sys.exit(f"error: this config has no {self.results}/{name}. It makes: {listed}.")
        return [self.stored(path) for path in self.publications[name].inputs]

    def republishing_trigger(self, name: str) -> list[str]:
        """A file newer than the published ones, if those are out of date.

        Snakemake compares only times, and the planned sources may be older than stale results.
        """
        published = self.results / name
        if name in self.current or not published.exists():
            return []
        trigger = Path(self.stored(f"cache/republish-{digest_of(name)}"))
        with _exit_on_error():
            trigger.parent.mkdir(parents=True, exist_ok=True)
            trigger.write_text(uuid.uuid4().hex)  # or Snakemake would know its checksum
            others = [self.results / other for other in MAIN_FILES if name == RESULTS]
            newest = max(path.stat().st_mtime for path in (published, *others) if path.exists())
            if trigger.stat().st_mtime <= newest:  # coarse or skewed file times
                os.utime(trigger, (newest + 1, newest + 1))
                time.sleep(1)  # Snakemake refuses an output older than its input
        return [str(trigger)]

    def start(self) -> None:
        entries = {name: vars(job) for name, job in self.jobs.items()}
        entries |= {name: each._asdict() for name, each in self.publications.items()}
        with _exit_on_error():
            self._lock = run_lock(self.results)
            if read_receipts(self.results) != self._receipts:
                raise ScorenormError(
                    f"{self.results}: another run published here while this one was being "
                    "planned. Run again, or set `results` to another folder."
                )
            write_plan(self.results, entries)
        self._started = os.path.getmtime(self.stored("plan.jsonl"))
        if SENDS_EVENTS in os.environ:
            send_event("started", str(self.results / "logs" / "snakemake.log"))

    def finish(self, *, failed: bool) -> None:
        with _exit_on_error():
            summary = self._summary(failed=failed)
            if SENDS_EVENTS in os.environ:
                for warning in self._warnings() if self._is_published() else ():
                    send_event("noted", warning)
                send_event("failures", self._failures() if failed else "")
                send_event("summary", summary)
            elif failed:
                print(self._failures(), summary, sep="\n", file=sys.stderr)
            else:
                print(summary)

    def _is_published(self) -> bool:
        receipt = read_receipts(self.results).get(RESULTS)
        return receipt is not None and receipt.key == self.publications[RESULTS].key

    def _warnings(self) -> list[str]:
        """All that the results carry, also from jobs that an earlier run has done."""
        with suppress(OSError, ValueError, KeyError, csv.Error):  # the user may have changed it
            text = (self.results / "left_out.csv").read_text("utf-8")
            rows = [row for row in csv.DictReader(text.splitlines()) if row["kind"] == "warning"]
            return [f"{row['experiment']}: warning: {row['reason']}" for row in rows]
        return []

    def _failures(self) -> str:
        """The failed jobs' messages again, since Snakemake's own output buries them."""
        logs = [self.results / "logs" / job.rule / f"{job.key}.log" for job in self.jobs.values()]
        messages = {
            path.read_text("utf-8").partition("\nerror: ")[2].strip()
            for path in (*logs, *self.results.glob("logs/publish/*"))
            if path.exists() and path.stat().st_mtime >= self._started
        }
        return "".join(f"\nerror: {message}\n" for message in sorted(messages) if message)

    def _summary(self, *, failed: bool) -> str:
        receipt = read_receipts(self.results).get(RESULTS)
        if receipt is None or not (self.results / RESULTS).exists():
            return ""
        if receipt.key != self.publications[RESULTS].key:
            return f"The tables and report in {self.results} are from an earlier config or data."
        if failed:
            return ""
        return (
            f"\n{receipt.summary.rstrip()}\n\n"
            f"Report: {self.results / 'report.html'}\nTable:  {self.results / RESULTS}\n"
        )


@contextmanager
def _exit_on_error() -> Iterator[None]:
    """Snakemake would print a traceback around any exception but SystemExit."""
    try:
        yield
    except (ScorenormError, OSError) as error:
        sys.exit(f"error: {in_words(error)}")
