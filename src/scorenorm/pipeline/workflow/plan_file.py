"""The running plan on disk, one job per line, so that no job or cluster node plans again."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from scorenorm.errors import ScorenormError
from scorenorm.store.atomic import atomic
from scorenorm.store.jobs import Job


def write_plan(results: Path, entries: Mapping[str, Mapping[str, Any]]) -> None:
    with atomic(_path(results)) as temporary, temporary.open("w") as file:
        file.writelines(json.dumps([name, entry]) + "\n" for name, entry in entries.items())


def read_jobs(results: Path) -> dict[str, Job]:
    with _path(results).open() as file:
        return {name: Job(**entry) for name, entry in map(json.loads, file) if "rule" in entry}


def read_job(results: Path, output: str) -> Job:
    return Job(**read_entry(results, output))


def read_entry(results: Path, name: str) -> dict[str, Any]:
    """`name` is a job's output, or a publication's key."""
    start = f"[{json.dumps(name)},"
    with suppress(FileNotFoundError), _path(results).open() as file:
        for line in file:
            if line.startswith(start):
                return json.loads(line)[1]
    raise ScorenormError(
        f"{name} is not in {_path(results)}. Either it belongs to an earlier run, or your own "
        "Snakefile has replaced scorenorm's `onstart`: call `session.start()` in yours."
    )


def _path(results: Path) -> Path:
    return results / "store" / "plan.jsonl"
