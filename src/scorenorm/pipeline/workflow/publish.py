"""Copy finished results from the store to their fixed names."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from scorenorm.pipeline.workflow.job_log import logged
from scorenorm.pipeline.workflow.lock import publishing_lock
from scorenorm.pipeline.workflow.plan_file import read_entry
from scorenorm.store.atomic import atomic
from scorenorm.store.digests import DIGEST_CHARACTERS, digest_of
from scorenorm.store.published import Receipt, read_receipts, receipt_path, write_receipt

PREFIX = "files/"


class Publication(NamedTuple):
    name: str  # its main file, under the results folder
    sources: list[str]  # artifacts, whose members under PREFIX are the files
    scores: list[dict[str, Any]]
    planned: list[str] | None  # if given, publications with other names are withdrawn

    @property
    def key(self) -> str:
        return digest_of(self)

    @property
    def inputs(self) -> list[str]:
        """`export` reads the scores, so they count as part of the results."""
        paths = [[run["protocol"], run["raw"], *run["methods"].values()] for run in self.scores]
        return list(dict.fromkeys(self.sources + [path for run in paths for path in run]))


def publish(publication: Publication, results: Path) -> None:
    """Write every file before renaming any, so that a full disk leaves no mix of old and new."""
    with publishing_lock(results):
        receipts = read_receipts(results)
        before = receipts.get(publication.name, Receipt(publication.name, "", {}))
        files, summary = {}, ""
        captions: dict[str, str] = {}
        with ExitStack() as renames:
            for source in publication.sources:
                with zipfile.ZipFile(results / "store" / source) as archive:
                    for member in archive.namelist():
                        if member.startswith(PREFIX):
                            path, content = member.removeprefix(PREFIX), archive.read(member)
                            renames.enter_context(atomic(results / path)).write_bytes(content)
                            files[path] = hashlib.sha256(content).hexdigest()[:DIGEST_CHARACTERS]
                        elif member == "summary.txt":
                            summary = archive.read(member).decode()
                        elif member == "captions.json":
                            captions |= json.loads(archive.read(member))
            # A run killed from here on must leave a receipt of every file that may exist.
            write_receipt(results, Receipt(publication.name, "", before.files | files))
        _remove(results, before.files.keys() - files.keys())
        if publication.planned is not None:
            for name in receipts.keys() - set(publication.planned):
                _remove(results, receipts[name].files)
                receipt_path(results, name).unlink()
        receipt = Receipt(
            publication.name, publication.key, files, summary, captions, publication.scores
        )
        write_receipt(results, receipt)


def publish_planned(results: str, name: str, log_file: str) -> None:
    """The entry point of the publishing rules."""
    with logged(f"publishing {name}", log_file):
        publish(Publication(**read_entry(Path(results), name)), Path(results))


def _remove(results: Path, paths: Iterable[str]) -> None:
    for path in paths:
        (results / path).unlink(missing_ok=True)
        with suppress(OSError):  # other files are still there
            os.rmdir((results / path).parent)
