"""Write a synthetic corpus, whole or in shards."""

from pathlib import Path
from typing import Any

from scorenorm.corpora.synthetic.speakers import Speaker
from scorenorm.corpora.synthetic.stm import write_stm
from scorenorm.corpora.synthetic.timit import write_timit
from scorenorm.corpora.synthetic.yoho import write_yoho

_WRITERS: dict[str, Any] = {"stm": write_stm, "timit": write_timit, "yoho": write_yoho}


def generate(
    folder: Path,
    *,
    name: str,
    seed: int,
    shard: int = 0,
    shards: int = 1,
    layout: str,
    speakers: int,
    **sizes: float,
) -> None:
    """Write one shard into `folder`, as a corpus that the reader of `layout` reads.

    `layout`, `speakers` and `sizes` are `GeneratedCorpus.recipe()`. The files do not depend on
    the number of shards. A shard with nothing to write leaves its folder empty.
    """
    folder.mkdir(parents=True, exist_ok=True)
    everyone = [Speaker(name, seed, number) for number in range(1, speakers + 1)]
    _WRITERS[layout](folder, everyone, slice(shard, None, shards), **sizes)
