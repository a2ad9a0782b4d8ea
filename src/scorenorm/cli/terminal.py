"""One progress bar in place of Snakemake's output, which goes to a log."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import TYPE_CHECKING, TextIO

from scorenorm.progress import EVENT, SENDS_EVENTS, send_event

if TYPE_CHECKING:
    from rich.progress import Progress

SHOWN_WARNINGS = 8
SHOWN_LOG_LINES = 25


class Display:
    """Follows the standard error of Snakemake and its jobs, in which our own lines are events."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._bar: Progress | None = None
        self._lines: list[str] = []
        self._log: TextIO | None = None
        self._log_path = ""
        self._warnings: dict[str, str] = {}  # by message, since a job's are also in the results
        self._texts: dict[str, str] = {}  # the last of each kind of event
        self._total: int | None = None

    def follow(self, pipe: TextIO) -> None:
        for line in pipe:
            plain, _, event = line.partition(EVENT)
            try:
                kind, text = json.loads(event)
            except (ValueError, TypeError):
                kind, text, plain = "", "", line
            if kind == "end":
                return
            with suppress(Exception):  # as on a full disk; an unread pipe would hang the run
                if kind:
                    self._on_event(kind, text)
                if plain:
                    self._on_line(plain)

    def _on_event(self, kind: str, text: str) -> None:
        self._texts[kind] = text
        if kind in ("info", "warning", "error"):
            self._record(f"{text}\n")
        if kind == "info":
            self._show(description=text)
        elif kind in ("warning", "noted"):
            self._warnings.setdefault(text.partition("warning: ")[2] or text, text)
        elif kind == "planned":  # a dry run prints next
            self._stop_bar(keep=False)
        elif kind == "started":
            self._texts.pop("summary", None)
            self._show(total=self._total)
            os.makedirs(os.path.dirname(text), exist_ok=True)
            # Appended to, since a user of Snakemake may well have a log of this name.
            self._log, self._log_path = open(text, "a", 1, "utf-8"), text  # noqa: SIM115
            self._log.writelines(self._lines)

    def _on_line(self, line: str) -> None:
        if total := re.match(r"total +(\d+)", line):
            self._total = int(total[1])
        elif steps := re.match(r"(\d+) of (\d+) steps", line):
            self._show(completed=int(steps[1]), total=int(steps[2]))
        elif job := re.match(r"Job \d+: (.*)", line):
            self._show(description=job[1])
        self._record(line)

    def _record(self, line: str) -> None:
        self._lines.append(line)
        if self._log:
            self._log.write(line)

    def _show(
        self,
        *,
        description: str | None = None,
        completed: int | None = None,
        total: int | None = None,
    ) -> None:
        if self._bar is None:
            self._bar = _new_bar(self._terminal)
        if description is not None:
            description = "".join(filter(str.isprintable, description))
        task = self._bar.task_ids[0]
        self._bar.update(task, description=description, completed=completed, total=total)

    def _stop_bar(self, *, keep: bool) -> None:
        if self._bar:
            self._show(description="")
            self._bar.live.transient = not keep
            self._bar.live.stop()
            if keep and not self._bar.console.is_terminal:
                self._terminal.write("\n")
            self._bar = None

    def finish(self, status: object) -> None:
        """`status` is Snakemake's exit status, or a message that Python is about to print."""
        started = "started" in self._texts
        self._stop_bar(keep=started)
        if self._log:
            with suppress(OSError):
                self._log.close()
        if isinstance(status, str):
            return
        idle = not status and any(line.startswith("Nothing to be done") for line in self._lines)
        if not started and not idle:  # Snakemake was asked something, or has refused to start
            self._terminal.writelines(self._lines)
            return
        warnings = list(self._warnings.values())
        said = warnings[:SHOWN_WARNINGS]
        if len(warnings) > SHOWN_WARNINGS:
            place = "jobs' logs" if status else "report"
            said.append(f"{len(warnings) - SHOWN_WARNINGS:,} more warnings are in the {place}.")
        if idle:
            said.insert(0, "Nothing to be done.")
        if status:
            said += [self._cause(), f"Snakemake's output: {self._log_path or 'no log was written'}"]
        print(*said, sep="\n", end="\n" if said else "", file=self._terminal, flush=True)
        if summary := self._texts.get("summary"):
            print(summary, file=self._terminal if status else sys.stdout, flush=True)

    def _cause(self) -> str:
        if any(line.startswith("Terminating processes on user request") for line in self._lines):
            return "Interrupted. Run the same command again to resume."
        if failures := self._texts.get("failures"):
            return failures
        # No job could say why, as when the system killed it.
        errors = (row for row, line in enumerate(self._lines) if re.search("Error|Exception", line))
        return "".join(self._lines[next(errors, -SHOWN_LOG_LINES) :][:SHOWN_LOG_LINES])


def _new_bar(terminal: TextIO) -> "Progress":
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    status = Column(no_wrap=True, ratio=1)
    bar = progress.Progress(
        progress.BarColumn(24),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False, table_column=status),
        console=Console(file=terminal),
        expand=terminal.isatty(),
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=None)
    bar.start()
    bar.console.show_cursor()  # or a killed run would leave it hidden
    return bar


@contextmanager
def condensed_output() -> Iterator[None]:
    """Snakemake runs in this process meanwhile, so signals and the exit status stay its own."""
    os.environ[SENDS_EVENTS] = "1"
    read_end, write_end = os.pipe()
    encoding = sys.stderr.encoding
    with (
        open(os.dup(2), "w", encoding=encoding, errors="backslashreplace") as terminal,
        open(read_end, encoding=encoding, errors="replace") as pipe,
    ):
        display, status = Display(terminal), None
        reader = Thread(target=display.follow, args=[pipe], daemon=True)
        reader.start()
        os.dup2(write_end, 2)
        try:
            yield
        except BaseException as error:
            status = error.code if isinstance(error, SystemExit) else 1
            raise
        finally:
            send_event("end", "")  # the pipe stays open for as long as any job lives
            os.dup2(terminal.fileno(), 2)
            reader.join()
            display.finish(status)
