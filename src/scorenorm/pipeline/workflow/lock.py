"""Locks on a results folder. The kernel frees them when their process dies, even by kill -9."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from scorenorm.errors import ScorenormError, warn


def run_lock(results: Path) -> IO[str]:
    """Claim the folder for this process, which may do so again, until the file is closed."""
    file = _lock_file(results, "run")
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        file.close()
        raise ScorenormError(
            f"{results}: another run is using this folder. Wait for it to end, or set `results` "
            "to another folder."
        ) from None
    except OSError:
        warn(f"{results}: this file system has no locks, so a second run here is not refused.")
    return file


@contextmanager
def publishing_lock(results: Path) -> Iterator[None]:
    """A job can outlive a killed run, and must not publish alongside the next run's."""
    with _lock_file(results, "publish") as file:
        with suppress(OSError):  # `run_lock` has warned
            fcntl.lockf(file, fcntl.LOCK_EX)
        yield


def _lock_file(results: Path, name: str) -> IO[str]:
    (results / "store").mkdir(parents=True, exist_ok=True)
    return open(results / "store" / f"{name}.lock", "a")
