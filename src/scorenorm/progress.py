"""Progress of long loops, as log lines: parallel jobs share one terminal."""

import json
import logging
import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import TypeVar

SECONDS_BETWEEN_LINES = 10
# Under `scorenorm run` this variable is set, and our lines are marked for cli/terminal.py.
SENDS_EVENTS, EVENT = "SCORENORM_EVENTS", "\x1e"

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


def send_event(kind: str, text: str) -> None:
    sys.stderr.write(f"{EVENT}{json.dumps([kind, text])}\n")
    sys.stderr.flush()


class _EventHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # the job has outlived a killed run
            send_event(record.levelname.lower(), self.format(record))


def show_progress() -> None:
    """Send progress and warnings to standard error."""
    terminal = _EventHandler() if SENDS_EVENTS in os.environ else logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    log.handlers, log.propagate = [terminal], False
    log.setLevel(logging.DEBUG)
