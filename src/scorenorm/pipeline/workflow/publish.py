"""Copy finished results from the store to their fixed names."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from scorenorm.pipeline.workflow.changed_inputs import require_unchanged_inputs
from scorenorm.pipeline.workflow.job_log import logged
from scorenorm.pipeline.workflow.lock import publishing_lock
from scorenorm.pipeline.workflow.ownership import protect_user_files
from scorenorm.pipeline.workflow.plan_file import read_entry, read_jobs
from scorenorm.pipeline.workflow.runner import repairing
from scorenorm.store.artifact import Artifact
from scorenorm.store.atomic import atomic
from scorenorm.store.digests import DIGEST_CHARACTERS, digest_of
from scorenorm.store.published import RESULTS, Receipt, read_receipts, receipt_path, write_receipt

PREFIX = "files/"
KEYS = "publications"  # the entry of the plan that holds the key of each


class Publication(NamedTuple):
    name: str  # its main file, under the results folder
    sources: list[str]  # artifacts, whose members under PREFIX are the files
    scores: list[dict[str, Any]]

    @property
    def key(self) -> str:
        return digest_of(self)

    @property
    def inputs(self) -> list[str]:
        """`export` reads the scores, so they count as part of the results."""
        paths = [[run["protocol"], run["raw"], *run["methods"].values()] for run in self.scores]
        return list(dict.fromkeys(self.sources + [path for run in paths for path in run]))


def publish(
    publication: Publication, results: Path, planned: Mapping[str, str] | None = None
) -> None:
    """Write every file before renaming any, so that a full disk leaves no mix of old and new.

    `planned` holds the key of each publication. If it is given, all that differ are withdrawn.
    """
    with publishing_lock(results):
        receipts = read_receipts(results)
        withdrawn = outdated(receipts, planned) - {publication.name} if planned else set()
        before = {
            path: digest
            for name in receipts.keys() & {publication.name, *withdrawn}
            for path, digest in receipts[name].files.items()
        }
        files, summary = {}, ""
        captions: dict[str, str] = {}
        with ExitStack() as renames:
            for source in publication.sources:
                artifact = Artifact(results / "store" / source)
                for member in artifact.members:
                    if member.startswith(PREFIX):
                        path, content = member.removeprefix(PREFIX), artifact.file(member)
                        renames.enter_context(atomic(results / path)).write_bytes(content)
                        files[path] = hashlib.sha256(content).hexdigest()[:DIGEST_CHARACTERS]
                if "summary.txt" in artifact:
                    summary = artifact.file("summary.txt").decode()
                if "captions" in artifact:
                    captions |= artifact.json("captions")
            protect_user_files(results, files, before.keys() - files.keys(), receipts.values())
            # A run killed from here on must leave a receipt of every file that may exist.
            either = {p: f"{before.get(p, '')} {files.get(p, '')}" for p in before | files}
            write_receipt(results, Receipt(publication.name, "", either))
        _remove(results, before.keys() - files.keys())
        for name in withdrawn:
            receipt_path(results, name).unlink()
        receipt = Receipt(
            publication.name, publication.key, files, summary, captions, publication.scores
        )
        write_receipt(results, receipt)


def outdated(receipts: Mapping[str, Receipt], planned: Mapping[str, str]) -> set[str]:
    """The names of the publications that are from another config or other data."""
    return {name for name, receipt in receipts.items() if receipt.key != planned.get(name)}


def publish_planned(results: str, name: str, key: str, log_file: str) -> None:
    """The entry point of the publishing rules."""
    folder, store = Path(results), Path(results, "store")
    with logged(f"publishing {name}", log_file):
        publication, jobs = Publication(**read_entry(folder, key)), read_jobs(folder)
        planned = read_entry(folder, KEYS) if name == RESULTS else None
        if name == RESULTS:
            require_unchanged_inputs(jobs.values(), store)
        action = partial(publish, publication, folder, planned)
        repairing(action, publication.sources, store, jobs.__getitem__)


def _remove(results: Path, paths: Iterable[str]) -> None:
    for path in paths:
        (results / path).unlink(missing_ok=True)
        with suppress(OSError):  # other files are still there
            os.rmdir((results / path).parent)
