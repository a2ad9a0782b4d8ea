"""Write the tables and the page of all experiments."""

from typing import Any

from scorenorm.report.advice import summary
from scorenorm.report.files import table_files
from scorenorm.report.findings import Findings
from scorenorm.report.outline import Outline
from scorenorm.report.page import Chapter, page
from scorenorm.store.artifact import ArtifactWriter


def report(
    out: ArtifactWriter,
    *,
    sources: dict[str, dict[str, Any]],
    experiments: list[Outline],
    provenance: dict[str, Any],
    results: str,
) -> None:
    """`sources` holds each experiment's `conclusion`, `manifests` and `plots`, by its name."""
    chapters = []
    for outline in experiments:
        own = sources[outline["name"]]
        noted = [*own["manifests"], own["conclusion"]]
        notes = list(dict.fromkeys(note for artifact in noted for note in artifact.notes))
        findings = Findings.load(outline, own["conclusion"])
        plots = [
            plot | {"png": shard.file(f"files/{plot['stem']}.png")}
            for shard in own["plots"]
            for plot in shard.json("plots")
        ]
        plots.sort(key=lambda plot: plot["place"])
        chapters.append(Chapter(findings, notes, plots))
    for path, content in table_files(chapters):
        out.file(f"files/{path}", content)
    out.file("files/report.html", page(chapters, provenance, results).encode())
    out.file("summary.txt", summary([chapter.findings for chapter in chapters]).encode())
