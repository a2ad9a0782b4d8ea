"""A job's logging, to the terminal and to its log file. Bad input gives no traceback."""

import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scorenorm.errors import ScorenormError, in_words
from scorenorm.progress import log, show_progress

_LEVEL = re.compile(r"^\[(DEBUG|INFO|WARNING|ERROR)\] ", re.MULTILINE)


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk the log fails first, and the cause must still be seen."""
        if record.levelno >= logging.ERROR:
            print(record.getMessage(), file=sys.stderr)


@contextmanager
def logged(label: str, log_file: str) -> Iterator[None]:
    show_progress()
    started = time.monotonic()
    try:
        file = _LogFile(log_file, "w", encoding="utf-8", errors="backslashreplace")
        file.setFormatter(logging.Formatter("[%(levelname)s] %(message)s"))
        log.addHandler(file)
        yield
    except (ScorenormError, OSError, MemoryError) as error:
        log.error("\nerror: %s: %s\n", label, in_words(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        log.exception("\nerror: %s: unexpected failure", label)
        sys.exit(1)
    log.debug("%.2f s of CPU time", time.process_time())
    log.debug("done in %.2f s", time.monotonic() - started)
    with suppress(OSError):  # Linux only; getrusage would count the launcher's memory too
        status = Path("/proc/self/status").read_text()
        log.debug("peak memory %d MB", int(status.split("VmHWM:")[1].split()[0]) * 1024 // 10**6)


def logged_messages(log_file: str | Path, level: str) -> list[str]:
    """A job's messages of one level, such as "WARNING", so far."""
    with suppress(OSError):  # the job has not begun
        _, *parts = _LEVEL.split(Path(log_file).read_text("utf-8", "replace"))
        return [
            text.strip() for of, text in zip(parts[::2], parts[1::2], strict=True) if of == level
        ]
    return []


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Python and Snakemake print a traceback around any exception but SystemExit."""
    try:
        yield
    except (ScorenormError, OSError) as error:
        sys.exit(f"error: {in_words(error)}")
