"""Draw an experiment's plots."""

from typing import Any

from scorenorm.report.findings import Findings, Outline
from scorenorm.report.plots.gallery import gallery
from scorenorm.report.plots.sheet import house_style
from scorenorm.report.plots.subject import Subject
from scorenorm.report.words import SYNTHETIC
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.names import file_name


@house_style()
def plots(
    out: ArtifactWriter,
    *,
    conclusion: Artifact,
    runs: list[dict[str, Any]],
    experiment: Outline,
    folding: dict[str, int],
) -> None:
    """`runs` holds the `protocol`, `raw`, `methods` and `tuning` of the outline's runs."""
    findings = Findings.load(experiment, conclusion)
    subjects = [
        Subject(
            findings, outline, run["protocol"], run["raw"], run["methods"], run["tuning"], folding
        )
        for outline, run in zip(experiment["runs"], runs, strict=True)
    ]
    repeat = "first repeat" if experiment["repeats"] > 1 else ""
    listed, captions = [], {}
    for name, title, system, (sheet, caption) in gallery(subjects):
        about = " · ".join(filter(None, [findings.name, system, repeat]))
        stem = f"plots/{file_name(findings.name)}/{name}"
        for suffix, content in sheet.files(title, about, synthetic=experiment["synthetic"]).items():
            out.file(f"files/{stem}.{suffix}", content)
        listed.append(
            {"name": name, "stem": stem, "title": title, "system": system, "caption": caption}
        )
        label = f" {SYNTHETIC}" if experiment["synthetic"] else ""
        captions[f"{stem}.png"] = f"{title}: {about}. {caption}{label}"
    out.json("plots", listed)
    out.json("captions", captions)
