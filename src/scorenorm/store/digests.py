"""Digests of values and of files, and a cache that spares reading unchanged files."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from scorenorm.store.atomic import atomic

DIGEST_CHARACTERS = 24
# File systems stamp times coarsely, so a file this fresh could change again unnoticed.
SETTLING_NS = 2_000_000_000


def digest_of(value: object) -> str:
    """Of anything that JSON can hold. The order of a dict's keys does not count."""
    text = json.dumps(value, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_CHARACTERS]


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_CHARACTERS]


class FileCache:
    """Remembers a JSON value a file for as long as its size, mtime, ctime and inode stand.

    `edition` names the code that computes the values; another edition starts afresh.
    """

    def __init__(self, path: Path, edition: str) -> None:
        self._path, self._edition = path, edition
        self._entries: dict[str, list[Any]] = {}
        self._changed = False
        with suppress(OSError, ValueError, KeyError):
            self._entries = json.loads(path.read_bytes())[edition]

    def value(self, file: str | Path, compute: Callable[[Path], Any]) -> Any:
        status = os.stat(file)
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        entry = self._entries.get(str(file))
        if entry and entry[0] == stamp:
            return entry[1]
        settled = time.time_ns() - status.st_ctime_ns > SETTLING_NS
        value = compute(Path(file))
        if settled:
            self._entries[str(file)] = [stamp, value]
            self._changed = True
        return value

    def save(self) -> None:
        if self._changed:
            with suppress(OSError), atomic(self._path) as temporary:  # it is only a cache
                temporary.write_text(json.dumps({self._edition: self._entries}))
            self._changed = False


class FileDigests(FileCache):
    def __init__(self, path: Path) -> None:
        super().__init__(path, f"sha256/{DIGEST_CHARACTERS}")

    def digest(self, file: str | Path) -> str:
        return self.value(file, file_digest)
