"""How a job speaks: to the terminal and its log, and without a traceback on bad input."""

import logging
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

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
        log.exception("%s: unexpected failure", label)
        sys.exit(1)
    log.debug("done in %.2f s, with at most %d MB", time.monotonic() - started, peak_megabytes())


def peak_megabytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // (10**6 if sys.platform == "darwin" else 10**3)
