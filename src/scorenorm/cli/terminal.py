"""A logger plug-in for Snakemake: one progress bar in place of its output, which goes to a log."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from scorenorm.pipeline.workflow.job_log import logged_messages
from scorenorm.pipeline.workflow.outcome import Outcome
from scorenorm.progress import UNDER_BAR, log

if TYPE_CHECKING:
    from rich.progress import Progress

SHOWN_WARNINGS = 8
SHOWN_LOG_LINES = 25


@contextmanager
def progress_bar() -> Iterator[list[str]]:
    """Register this module as a plug-in, and yield the arguments that make Snakemake use it."""
    registry = LoggerPluginRegistry()
    registry.register_plugin(f"{registry.module_prefix}scorenorm", sys.modules[__name__])
    # Before it has a logger, Snakemake prints its profiles' paths, or why it refuses an argument.
    sys.stderr = early = io.StringIO()
    try:
        yield ["--logger", "scorenorm"]
    finally:
        if sys.stderr is early:
            sys.stderr = sys.__stderr__
            print(early.getvalue(), end="", file=sys.stderr)


class LogHandler(LogHandlerBase):
    """Gets Snakemake's records, and those of this process's `scorenorm` logger."""

    writes_to_stream = has_filter = True
    writes_to_file = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        os.environ[UNDER_BAR], sys.stderr = "1", sys.__stderr__
        log.handlers = [self]
        self._records: list[logging.LogRecord] = []
        self._warnings: list[str] = []
        self._running: dict[int, Any] = {}  # each job's JOB_INFO record
        self._total: int | None = None
        self._bar: Progress | None = None
        self._log: TextIO | None = None
        self._outcome: Outcome | None = None

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # a full disk must not end the run before a job can report it
            if record.name == log.name:
                self._on_own(record)
            else:
                self._on_snakemake(record)

    def _on_own(self, record: Any) -> None:
        if hasattr(record, "log_file"):
            self._outcome, self._bar = None, _new_bar(self, self._total)
            self._open_log(record.log_file)
        elif hasattr(record, "outcome"):
            self._outcome = record.outcome
        elif record.levelno >= logging.WARNING:
            self._warnings.append(record.getMessage())
        elif record.levelno == logging.INFO:  # planning a large corpus takes a while
            print(record.getMessage(), file=sys.stderr)

    def _open_log(self, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        # Appended to, since a user of Snakemake may well have a log of this name.
        self._log = path.open("a", 1, "utf-8", "backslashreplace")
        self._log.write(self._text(self._records))

    def _on_snakemake(self, record: Any) -> None:
        event, done = getattr(record, "event", None), None
        if event == LogEvent.RUN_INFO:
            self._total = getattr(record, "stats", {}).get("total", self._total)
        elif event == LogEvent.PROGRESS:
            self._total, done = record.total, record.done
        elif event == LogEvent.JOB_INFO:
            self._running[record.jobid] = record
        elif event == LogEvent.JOB_FINISHED:
            self._running.pop(record.job_id, None)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], total=self._total, completed=done)
        self._records.append(record)
        if self._log:
            self._log.write(self._text([record]))

    def _text(self, records: list[logging.LogRecord]) -> str:
        asked = self.common_settings.printshellcmds
        shown = (r for r in records if asked or getattr(r, "event", None) != LogEvent.SHELLCMD)
        return "".join(f"{self.format(record)}\n" for record in shown)

    @property
    def status(self) -> str:
        """The oldest running job, and how far its log says that it is."""
        for job in list(self._running.values())[:1]:
            lines = [line for path in job.log for line in logged_messages(path, "INFO")]
            text = lines[-1] if lines else job.rule_msg or job.rule_name
            return "".join(filter(str.isprintable, text))
        return ""

    def close(self) -> None:
        """Snakemake calls this at its end, and `logging` again at exit."""
        if self in log.handlers:
            log.removeHandler(self)
            self._running.clear()
            if self._bar:
                self._bar.stop()
            with suppress(OSError):
                if self._log:
                    self._log.close()
            if not isinstance(sys.exception(), SystemExit | KeyboardInterrupt):
                self._conclude()
        super().close()

    def _conclude(self) -> None:
        events = {getattr(record, "event", None) for record in self._records}
        if self.common_settings.dryrun or LogEvent.WORKFLOW_STARTED not in events:
            stream = sys.stdout if self.common_settings.stdout else sys.stderr
            stream.write(self._text(self._records))
            return
        outcome = self._outcome or Outcome(self._bar is not None, [], [], "")
        errors = self._text([each for each in self._records if each.levelno >= logging.ERROR])
        if self._bar is None and (errors or LogEvent.RUN_INFO in events):  # it refused to start
            sys.stderr.write(errors)
            return
        lines = [] if self._bar else ["Nothing to be done."]
        lines += _a_few_warnings(self._warnings + outcome.warnings, failed=outcome.failed)
        if outcome.failed:
            place = self._log.name if self._log else "no log was written"
            lines += [self._cause(outcome, errors), f"Snakemake's output: {place}"]
        sys.stderr.writelines(f"{line}\n" for line in lines)
        if outcome.summary:
            print(outcome.summary, file=sys.stderr if outcome.failed else sys.stdout, flush=True)

    def _cause(self, outcome: Outcome, errors: str) -> str:
        if any("on user request" in str(record.msg) for record in self._records):
            return "Interrupted. Run the same command again to resume."
        # Snakemake's errors serve where no job could say why, as when the system killed it.
        causes = outcome.errors or ["\n".join(errors.splitlines()[:SHOWN_LOG_LINES])]
        return "".join(f"\n{cause}\n" for cause in causes)


def _a_few_warnings(warnings: list[str], *, failed: bool) -> list[str]:
    by_message: dict[str, str] = {}  # a job's warning is also in the results, under another label
    for text in warnings:
        message = text.partition("warning: ")[2] or text
        if not any(message.endswith(f": {earlier}") for earlier in by_message):
            by_message.setdefault(message, text)
    lines = list(by_message.values())[:SHOWN_WARNINGS]
    if hidden := len(by_message) - len(lines):
        place = "jobs' logs" if failed else "report"
        lines.append(f"{hidden:,} more warnings are in the {place}.")
    return lines


def _new_bar(handler: LogHandler, total: int | None) -> "Progress":
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    status = Column(no_wrap=True, ratio=1)
    bar = progress.Progress(
        progress.BarColumn(24),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[handler].status}", markup=False, table_column=status),
        console=Console(stderr=True),
        expand=sys.stderr.isatty(),
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=total, handler=handler)
    bar.start()
    bar.console.show_cursor()  # or a killed run would leave it hidden
    return bar
