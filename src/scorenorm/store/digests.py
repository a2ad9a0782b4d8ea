"""Digests of values and of files, and a cache that avoids rereading unchanged files."""

import hashlib
import json
import os
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from scorenorm.store.atomic import atomic

DIGEST_CHARACTERS = 24
# File systems stamp times coarsely, so a file this fresh could change again unnoticed.
SETTLING_NS = 2_000_000_000


def digest_of(value: object) -> str:
    """A digest of any JSON value. The order of a dict's keys does not count."""
    text = json.dumps(value, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_CHARACTERS]


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_CHARACTERS]


class FileCache:
    """Caches one JSON value per file until the file's size, times or inode change.

    `edition` names the code that computes the values; a different edition, or damage to the file,
    empties the cache.
    """

    def __init__(self, path: Path, edition: str) -> None:
        self._path, self._edition = path, edition
        self._entries: dict[str, list[Any]] = {}
        self._changed = False
        with suppress(OSError, ValueError, KeyError):
            checksum, _, content = path.read_bytes().partition(b"\n")
            if int(checksum) == zlib.crc32(content):
                self._entries = json.loads(content)[edition]

    def value(self, file: str | Path, compute: Callable[[Path], Any]) -> Any:
        status = os.stat(file)
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        settled = time.time_ns() - status.st_ctime_ns > SETTLING_NS
        return self.stamped(str(file), stamp, lambda: compute(Path(file)), keep=settled)

    def stamped(self, name: str, stamp: str, compute: Callable[[], Any], keep: bool = True) -> Any:
        """The value cached under `name`, computed again if its stamp has changed."""
        entry = self._entries.get(name)
        if not entry or entry[0] != stamp:
            entry = [stamp, compute()]
            if keep:
                self._entries[name], self._changed = entry, True
        return entry[1]

    def save(self) -> None:
        if self._changed:
            with suppress(OSError), atomic(self._path) as temporary:  # it is only a cache
                content = json.dumps({self._edition: self._entries}).encode()
                temporary.write_bytes(b"%d\n%b" % (zlib.crc32(content), content))
            self._changed = False


class FileDigests(FileCache):
    def __init__(self, path: Path) -> None:
        super().__init__(path, f"sha256/{DIGEST_CHARACTERS}")

    def digest(self, file: str | Path) -> str:
        return self.value(file, file_digest)
