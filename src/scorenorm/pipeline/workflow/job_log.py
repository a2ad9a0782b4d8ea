"""A job's logging, to the terminal and to its log file. Bad input gives no traceback."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scorenorm.errors import ScorenormError, in_words
from scorenorm.progress import log, show_progress


@contextmanager
def logged(label: str, log_file: str) -> Iterator[None]:
    show_progress()
    logging.raiseExceptions = False  # on a full disk, the log fails first
    started = time.monotonic()
    try:
        log.addHandler(logging.FileHandler(log_file, "w", encoding="utf-8"))
        yield
    except (ScorenormError, OSError, MemoryError) as error:
        log.error("\nerror: %s: %s\n", label, in_words(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        log.exception("\nerror: %s: unexpected failure", label)
        sys.exit(1)
    log.debug("done in %.2f s", time.monotonic() - started)
    with suppress(OSError):  # Linux only; getrusage would count the launcher's memory too
        status = Path("/proc/self/status").read_text()
        log.debug("peak memory %d MB", int(status.split("VmHWM:")[1].split()[0]) * 1024 // 10**6)
