"""Write the tables and the page of all experiments."""

from itertools import islice
from typing import Any

from scorenorm.report.advice import summary
from scorenorm.report.files import table_files
from scorenorm.report.findings import Findings
from scorenorm.report.page import Chapter, page
from scorenorm.report.pictures import load_pictures
from scorenorm.store.artifact import Artifact, ArtifactWriter


def report(
    out: ArtifactWriter,
    *,
    conclusions: list[Artifact],
    manifests: list[Artifact],
    plots: list[Artifact],
    experiments: list[dict[str, Any]],
    provenance: dict[str, Any],
) -> None:
    """Each of `experiments` has its outline, and counts its share of `manifests` and `plots`."""
    next_manifests, next_plots = iter(manifests), iter(plots)
    chapters = []
    for experiment, conclusion in zip(experiments, conclusions, strict=True):
        sources = [*islice(next_manifests, experiment["manifests"]), conclusion]
        notes = list(dict.fromkeys(note for source in sources for note in source.notes))
        pictures = load_pictures(islice(next_plots, experiment["plots"]))
        chapters.append(Chapter(Findings.load(experiment["outline"], conclusion), notes, pictures))
    for path, content in table_files(chapters):
        out.file(f"files/{path}", content)
    out.file("files/report.html", page(chapters, provenance).encode())
    out.file("summary.txt", summary([chapter.findings for chapter in chapters]).encode())
