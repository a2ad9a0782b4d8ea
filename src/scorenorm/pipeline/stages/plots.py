"""Make one share of an experiment's plots."""

from typing import Any

from scorenorm.report.findings import Findings
from scorenorm.report.outline import Outline
from scorenorm.report.plots.gallery import gallery, share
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
    shard: int = 0,
    shards: int = 1,
) -> None:
    """`runs` holds the artifacts of the outline's runs, as a `Subject` names them."""
    findings = Findings.load(experiment, conclusion)
    subjects = [
        Subject(findings, outline, **run, folding=folding)
        for outline, run in zip(experiment["runs"], runs, strict=True)
    ]
    repeats = experiment["repeats"]
    listed, captions = [], {}
    entries = list(gallery(subjects))
    for place in share(entries, shard, shards):
        name, title, system, plot, _, all_repeats = entries[place]
        repeat = (f"mean of {repeats} repeats" if all_repeats else "first repeat") * (repeats > 1)
        sheet, caption = plot()
        about = " · ".join(filter(None, [findings.name, system, repeat]))
        stem = f"plots/{file_name(findings.name)}/{name}"
        for suffix, content in sheet.files(title, about, synthetic=experiment["synthetic"]).items():
            out.file(f"files/{stem}.{suffix}", content)
        described = {"name": name, "title": title, "system": system, "caption": caption}
        listed.append(described | {"stem": stem, "place": place})
        label = f" {SYNTHETIC}" if experiment["synthetic"] else ""
        captions[f"{stem}.png"] = f"{title}: {about}. {caption}{label}"
    out.json("plots", listed)
    out.json("captions", captions)
