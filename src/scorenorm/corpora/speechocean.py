"""speechocean762: the Kaldi folders train/ and test/ beside WAVE/. One session per speaker."""

from collections.abc import Sequence
from pathlib import Path

from scorenorm.corpora import kaldi
from scorenorm.corpora.files import choose_subsets
from scorenorm.corpora.manifest import Manifest


def read(path: Path, *, subsets: Sequence[str]) -> Manifest:
    present = {name for name in ("train", "test") if (path / name).is_dir()}
    manifest = Manifest([])
    for subset in sorted(choose_subsets(path, subsets, present) & present):
        part = kaldi.read(path / subset)
        manifest.utterances += [row._replace(session="1") for row in part.utterances]
        manifest.left_out += part.left_out
    return manifest
