"""Write the tables and the page of all experiments."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scorenorm.formats.csv_frames import csv_bytes
from scorenorm.report.advice import summary
from scorenorm.report.files import table_files
from scorenorm.report.findings import Findings
from scorenorm.report.outline import Outline
from scorenorm.report.page import Chapter, page
from scorenorm.report.search import search_frame
from scorenorm.store.artifact import Artifact, ArtifactWriter


def report(
    out: ArtifactWriter,
    *,
    sources: dict[str, dict[str, Any]],
    searches: dict[str, list[Artifact]],
    experiments: list[Outline],
    provenance: dict[str, Any],
    results: str,
    submissions: Sequence[Artifact] = (),
) -> None:
    """`sources` holds each experiment's `conclusion`, `manifests` and `plots`, by its name.

    `submissions` are the runs without labels, whose notes go with their development set's.
    """
    chapters = []
    for outline in experiments:
        own = sources[outline["name"]]
        noted = [*own["manifests"], own["conclusion"]]
        notes = list(dict.fromkeys(note for artifact in noted for note in artifact.notes))
        notes += dict.fromkeys(
            note._replace(reason=f"In `{each.json('about')['experiment']}`: {note.reason}")
            for each in submissions
            if each.json("about")["tune_on"] == outline["name"]
            for note in each.notes
        )
        findings = Findings.load(outline, own["conclusion"])
        if measured := searches.get(outline["name"]):
            findings = replace(
                findings, tables={**findings.tables, "search": search_frame(measured)}
            )
        plots = [
            plot | {"png": shard.file(f"files/{plot['stem']}.png")}
            for shard in own["plots"]
            for plot in shard.json("plots")
        ]
        plots.sort(key=lambda plot: plot["place"])
        chapters.append(Chapter(findings, notes, plots))
    for path, content in table_files(chapters):
        out.file(f"files/{path}", content)
    if measured := [run for name in sorted(searches) for run in searches[name]]:
        out.file("files/search.csv", csv_bytes(search_frame(measured)))
    out.file("files/report.html", page(chapters, provenance, results).encode())
    lines = [summary([chapter.findings for chapter in chapters])]
    lines += filter(None, (each.json("summary") for each in submissions))
    out.file("summary.txt", "\n".join(lines).encode())
