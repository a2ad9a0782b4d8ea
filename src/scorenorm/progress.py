"""Progress of long loops, as log lines: parallel jobs share one terminal."""

import logging
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

SECONDS_BETWEEN_LINES = 10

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
    """Send progress and warnings to standard error."""
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    log.handlers, log.propagate = [terminal], False
    log.setLevel(logging.DEBUG)
