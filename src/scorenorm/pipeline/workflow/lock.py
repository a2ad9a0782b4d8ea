"""Locks on a results folder. The kernel frees them when their process dies, even by kill -9."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from scorenorm.errors import ScorenormError, warn

_HANDED_OVER = "SCORENORM_LOCK"


def run_lock(results: Path) -> IO[str]:
    """Claim the folder until the returned file is closed."""
    if descriptor := os.environ.pop(_HANDED_OVER, None):
        return os.fdopen(int(descriptor), "a")
    file = _lock_file(results, "run")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise ScorenormError(
            f"{results}: another run is using this folder. Wait for it to end, or set `results` "
            "to another folder."
        ) from None
    except OSError:
        warn(f"{results}: this file system has no locks, so a second run here is not refused.")
    return file


@contextmanager
def handing_over(lock: IO[str]) -> Iterator[None]:
    """Keep the lock across `exec`, for the new program's `run_lock` to return."""
    os.set_inheritable(lock.fileno(), True)
    os.environ[_HANDED_OVER] = str(lock.fileno())
    try:
        yield
    finally:
        del os.environ[_HANDED_OVER]


@contextmanager
def publishing_lock(results: Path) -> Iterator[None]:
    """A job can outlive a killed run, and must not publish alongside the next run's."""
    with _lock_file(results, "publish") as file:
        with suppress(OSError):  # `run_lock` has warned
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _lock_file(results: Path, name: str) -> IO[str]:
    (results / "store").mkdir(parents=True, exist_ok=True)
    return open(results / "store" / f"{name}.lock", "a")
