"""Generate a corpus into the folder beside the job's output."""

from typing import Any

from scorenorm.corpora.synthetic.generate import generate
from scorenorm.store.artifact import ArtifactWriter
from scorenorm.store.atomic import atomic


def synthesise(out: ArtifactWriter, **recipe: Any) -> None:
    with atomic(out.path.with_suffix("")) as folder:
        folder.mkdir()
        generate(folder, **recipe)
