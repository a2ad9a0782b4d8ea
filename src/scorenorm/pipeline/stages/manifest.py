"""Store the manifest of a corpus."""

from pathlib import Path
from typing import Any

from scorenorm.corpora.survey import survey
from scorenorm.errors import ScorenormError, warn
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.digests import FileCache, digest_of


def write_manifest(
    out: ArtifactWriter,
    *,
    sources: list[Artifact],
    folders: list[str],
    settings: dict[str, Any],
    cache: str,
    edition: str,
    planned: str | None,
) -> None:
    """`sources` filled the `folders` of a generated or downloaded corpus.

    A corpus on disk was surveyed for the plan, and `planned` is the digest of what was found.
    """
    if sources:
        folders = [folder for folder in folders if any(Path(folder).iterdir())]
    manifest = survey(folders, FileCache(out.path.parents[1] / cache, edition), **settings)
    if planned not in (None, digest_of([manifest.utterances, manifest.left_out])):
        raise ScorenormError("the corpus changed during the run. Run the same command again.")
    out.json("utterances", manifest.utterances)
    out.notes += manifest.left_out
    for note in manifest.left_out:
        if note.kind == "warning":  # now, since it may explain why no report is reached
            warn(note.reason)
