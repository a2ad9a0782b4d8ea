"""report.html: one page that needs no network and no other file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from scorenorm.report import words
from scorenorm.report.advice import advise, bundle_command
from scorenorm.report.causes import causes
from scorenorm.report.detail_tables import detail_tables
from scorenorm.report.findings import Findings
from scorenorm.report.frames import records
from scorenorm.report.paper_tables import methods_table, task_tables
from scorenorm.report.templates import template
from scorenorm.store.notes import Note

MOST_NAMES = 200  # listed for one kind of omission; left_out.csv has all


class Chapter(NamedTuple):
    """All that the page says of one experiment."""

    findings: Findings
    notes: list[Note]
    plots: list[dict[str, Any]]  # as the plots job lists them, each with its `png`


def page(chapters: Sequence[Chapter], provenance: Mapping[str, Any], results: str) -> str:
    """`results` is the folder as the config names it."""
    return template("page.html.j2").render(
        words=words,
        causes=causes,
        b64encode=b64encode,
        most_names=MOST_NAMES,
        experiments=[_experiment(chapter, results) for chapter in chapters],
        methods=methods_table([chapter.findings for chapter in chapters]),
        config=yaml.safe_dump(provenance["config"], allow_unicode=True, default_flow_style=None),
        versions=sorted(provenance["versions"].items()),
        data=sorted(provenance["data"].items()),
    )


def _experiment(chapter: Chapter, results: str) -> dict[str, Any]:
    findings, notes, plots = chapter
    claims = findings.tables["claims"]
    tested = claims[claims["tested"]].groupby("claim", sort=False)
    return {
        **findings.outline,
        "task": findings.task,
        "answer": advise(findings, findings.rivals[0], overall=True),
        "command": bundle_command(findings, findings.rivals[0], results),
        "unplotted": [
            words.system_name(run)
            for run in findings.outline["runs"]
            if words.system_name(run) not in {plot["system"] for plot in plots}
        ],
        "method_keys": {
            key: words.method_at(key, fusion=bool(findings.fusions))
            for key in findings.tables["eer"]["method"].unique()
        },
        "advice": [advise(findings, run) for run in findings.featured],
        "warnings": [note.reason for note in notes if note.kind == "warning"],
        "claims": [(records(rows), rows["verdict"].value_counts()) for _, rows in tested],
        "untested": records(claims[~claims["tested"]]),
        "paper_tables": list(task_tables(findings).values()),
        "tables": list(detail_tables(findings)),
        "plots": plots,
        "left_out": [note for note in notes if note.kind != "warning"],
    }
