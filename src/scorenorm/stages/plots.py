"""Draw a share of an experiment's plots."""

from itertools import islice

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
    protocols: list[Artifact],
    raws: list[Artifact],
    normalised: list[Artifact],
    experiment: Outline,
    part: int,
    parts: int,
) -> None:
    """The lists follow the outline's runs; `normalised` has each run's methods in turn."""
    findings, scores = Findings.load(experiment, conclusion), iter(normalised)
    subjects = [
        Subject(findings, run, protocol, raw, {method: next(scores) for method in run["methods"]})
        for run, protocol, raw in zip(experiment["runs"], protocols, raws, strict=True)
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
