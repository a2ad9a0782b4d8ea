"""The user's cache folder, or a stand-in where that is read-only, as on many clusters."""

import os


def cache_folder() -> str:
    return os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")


def ensure_writable_cache() -> None:
    """Without one, numba cannot import a kernel of a read-only installation, nor Snakemake start.

    Both follow XDG_CACHE_HOME, which is changed only if it is of no use as it is.
    """
    chosen, prefix = cache_folder(), "scorenorm-cache-"
    # A cluster job inherits the variable, and must check the folder on its own node.
    if not os.path.basename(chosen).startswith(prefix):
        while not os.path.lexists(chosen):
            chosen = os.path.dirname(os.path.abspath(chosen))
        if os.path.isdir(chosen) and os.access(chosen, os.W_OK):
            return

    import tempfile

    folder = os.path.join(tempfile.gettempdir(), f"{prefix}{os.getuid()}")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    private = status.st_uid == os.getuid() and not status.st_mode & 0o022  # numba runs its cache
    os.environ["XDG_CACHE_HOME"] = folder if private else tempfile.mkdtemp(prefix=prefix)
