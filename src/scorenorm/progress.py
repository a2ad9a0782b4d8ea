"""Progress of long loops, as log lines: parallel jobs share one terminal."""

import logging
import os
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

SECONDS_BETWEEN_LINES = 10
# This variable is set while a progress bar has the terminal. Jobs then write only to their logs.
UNDER_BAR = "SCORENORM_PROGRESS_BAR"

Item = TypeVar("Item")
log = logging.getLogger("scorenorm")


def progress(items: Collection[Item], label: str) -> Iterator[Item]:
    """Yield `items`, and say how far the loop is whenever it has been silent for a while."""
    started = last_line = time.monotonic()
    for done, item in enumerate(items):
        now = time.monotonic()
        if done and now - last_line >= SECONDS_BETWEEN_LINES:
            left = (now - started) * (len(items) - done) / done
            log.info("%s: %d of %d, about %.0f s left", label, done, len(items), left)
            last_line = now
        yield item


def show_progress() -> None:
    """Send progress and warnings to standard error, unless a progress bar has the terminal."""
    log.setLevel(logging.DEBUG)
    log.propagate = False
    if UNDER_BAR not in os.environ:
        log.handlers = [logging.StreamHandler()]
        log.handlers[0].setLevel(logging.INFO)
