"""Decode one shard of a corpus and store the cepstra of its rows."""

from typing import Any

from scorenorm.audio.recording import read_together
from scorenorm.corpora.manifest import grouped, require_as_surveyed, shard_of
from scorenorm.corpora.recordings import recording_of
from scorenorm.features.front_end import FrontEnd
from scorenorm.features.store import save_statics
from scorenorm.progress import progress
from scorenorm.protocols.segments import load_utterances
from scorenorm.store.artifact import Artifact, ArtifactWriter


def extract_features(
    out: ArtifactWriter,
    *,
    manifest: Artifact,
    shard: int,
    shards: int,
    settings: dict[str, Any],
    rate: int,
) -> None:
    out.json("settings", settings)
    out.json("rate", rate)
    by_sound = {u.sound: u for u in load_utterances(manifest) if shard_of(u.path, shards) == shard}
    files = grouped((by_sound[sound] for sound in sorted(by_sound)), lambda row: row.path)
    front_end = FrontEnd(settings, rate)
    for rows in progress(files.values(), "features of files"):
        for index, excerpt in read_together([(recording_of(row), rate) for row in rows]):
            save_statics(out, rows[index], front_end.piece(excerpt.samples))
        require_as_surveyed(rows[0])
