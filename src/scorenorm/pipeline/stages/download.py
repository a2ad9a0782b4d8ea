"""Download one archive of a corpus into the folder beside the job's output."""

from typing import Any

from scorenorm.corpora.download import Archive, fetch
from scorenorm.store.artifact import ArtifactWriter


def download(out: ArtifactWriter, **archive: Any) -> None:
    fetch(Archive(**archive), out.path.with_suffix(""))
    out.file("checksum", archive["checksum"].encode())
