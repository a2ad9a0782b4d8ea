"""Draw a share of an experiment's plots."""

from itertools import islice
from typing import Any

from scorenorm.report.findings import Findings, Outline
from scorenorm.report.pictures import Picture
from scorenorm.report.plots.gallery import gallery
from scorenorm.report.plots.sheet import house_style
from scorenorm.report.plots.subject import Subject
from scorenorm.report.words import SYNTHETIC
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.names import file_name


def plots(
    out: ArtifactWriter,
    *,
    conclusion: Artifact,
    runs: list[dict[str, Any]],
    experiment: Outline,
    part: int,
    parts: int,
) -> None:
    """`runs` holds the `protocol`, `raw` and `methods` artifacts of the outline's runs."""
    findings = Findings.load(experiment, conclusion)
    subjects = [
        Subject(findings, outline, run["protocol"], run["raw"], run["methods"])
        for outline, run in zip(experiment["runs"], runs, strict=True)
    ]
    repeat = "first repeat" if experiment["repeats"] > 1 else ""
    pictures, captions = [], {}
    for place, plot in islice(enumerate(gallery(subjects)), part, None, parts):
        about = " · ".join(filter(None, [findings.name, plot.system, repeat]))
        with house_style():
            sheet, caption = plot.draw()
            files = sheet.files(plot.title, about, synthetic=experiment["synthetic"])
        stem = f"plots/{file_name(findings.name)}/{plot.name}"
        for suffix, content in files.items():
            out.file(f"files/{stem}.{suffix}", content)
        pictures.append(Picture(place, stem, plot.title, plot.system, caption))
        label = f" {SYNTHETIC}" if experiment["synthetic"] else ""
        captions[f"{stem}.png"] = f"{plot.title}: {about}. {caption}{label}"
    out.json("pictures", pictures)
    out.json("captions", captions)
