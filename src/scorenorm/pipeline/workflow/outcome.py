"""What to tell the user when a run ends."""

import csv
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scorenorm.pipeline.workflow.job_log import logged_messages
from scorenorm.store.published import RESULTS, read_receipts


class Outcome(NamedTuple):
    failed: bool
    warnings: list[str]
    errors: list[str]  # the failed jobs' messages again, since Snakemake's output buries them
    summary: str


def outcome_of(results: Path, key: str, logs: Iterable[Path], *, failed: bool) -> Outcome:
    """`key` is that of the planned results, and `logs` are those of the jobs that have run."""
    warnings, errors = [], set()
    for path in logs:
        warnings += logged_messages(path, "WARNING")
        errors.update(logged_messages(path, "ERROR"))
    receipt, summary = read_receipts(results).get(RESULTS), ""
    if receipt and receipt.key == key:
        warnings += _published_warnings(results)
        places = f"Report: {results / 'report.html'}\nTable:  {results / RESULTS}\n"
        summary = "" if failed else f"\n{receipt.summary.rstrip()}\n\n{places}"
    elif receipt:
        summary = f"The tables and report in {results} are from an earlier config or data."
    return Outcome(failed, warnings, sorted(errors), summary * (results / RESULTS).exists())


def _published_warnings(results: Path) -> list[str]:
    """All that the results carry, also from jobs that an earlier run has done."""
    with suppress(OSError, ValueError, KeyError, csv.Error):  # the user may have changed it
        text = (results / "left_out.csv").read_text("utf-8")
        rows = [row for row in csv.DictReader(text.splitlines()) if row["kind"] == "warning"]
        return [f"{row['experiment']}: warning: {row['reason']}" for row in rows]
    return []
