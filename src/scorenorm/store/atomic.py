"""Write under a unique name and rename, so that no reader sees a half-written file."""

import fcntl
import os
import shutil
import stat
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".partial-"
OWNER_ONLY = 0o600


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder that becomes `path` on success.

    A file that is replaced keeps its mode and, where that is allowed, its owner and group.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{_partial_prefix(path)}{uuid.uuid4().hex[:12]}{path.suffix}")
    existed = path.exists()
    try:
        if path.is_file():  # which may be private, so nobody else may open its successor yet
            temporary.touch(OWNER_ONLY)
        yield temporary
        if temporary.is_dir():
            if path.exists() and not existed:
                return  # an identical job finished first, and its folder may be in use
            shutil.rmtree(path, ignore_errors=True)
        elif existed:
            _copy_permissions(path, temporary)
        os.replace(temporary, path)
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary, ignore_errors=True)
        else:
            temporary.unlink(missing_ok=True)


@contextmanager
def atomic_private(path: Path) -> Iterator[BinaryIO]:
    """As `atomic`, for personal data: a new file is its owner's alone, and is flushed to disk.

    It also deletes what killed writers of `path` left, since that holds the same data.
    """
    for partial in path.parent.glob(f"{_partial_prefix(path)}*"):
        _remove_if_abandoned(partial)
    with ExitStack() as until_renamed, atomic(path) as temporary:
        while True:
            file = until_renamed.enter_context(open(temporary, "wb", opener=_open_private))
            with suppress(OSError):  # a file system without locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if temporary.exists():  # another writer may have removed it before it was locked
                break
        yield file
        file.flush()
        os.fsync(file.fileno())


def _partial_prefix(path: Path) -> str:
    """Marks whose temporary file it is. The name itself could make it too long."""
    return f"{PARTIAL}{zlib.crc32(os.fsencode(path.name)):08x}"


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, OWNER_ONLY)


def _remove_if_abandoned(partial: Path) -> None:
    with ExitStack() as until_removed:
        try:
            file = until_removed.enter_context(partial.open("r+b"))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(os.fstat(file.fileno()), partial.stat()):
                return
        except (BlockingIOError, FileNotFoundError):
            return  # its writer is alive, or may be making it again after another removed it
        except OSError:
            pass  # it is another user's, or the file system has no locks
        with suppress(FileNotFoundError, PermissionError):
            partial.unlink()


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(OSError):  # `old` is gone, or the file system has no modes
        status = old.stat()
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):  # only a member may set the group, and only root the owner
                os.chown(new, owner, group)
        shutil.copystat(old, new)  # unlike chmod, it keeps an access control list
        os.utime(new)
        if new.stat().st_gid != status.st_gid:  # one group's rights must not pass to another
            mode = stat.S_IMODE(status.st_mode)
            new.chmod(mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3)
