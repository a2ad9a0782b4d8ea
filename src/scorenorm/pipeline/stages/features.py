"""Decode one shard of a corpus and store the cepstra of its rows."""

from typing import Any

import numpy as np

from scorenorm.audio.recording import read_together
from scorenorm.corpora.manifest import grouped, require_as_surveyed, shard_of
from scorenorm.corpora.recordings import recording_of
from scorenorm.features.frames import Framing
from scorenorm.features.lpcc import static_lpcc
from scorenorm.features.mfcc import static_mfcc
from scorenorm.features.store import save_statics
from scorenorm.progress import progress
from scorenorm.protocols.segments import load_utterances
from scorenorm.store.artifact import Artifact, ArtifactWriter

EXTRACTORS = {"lpcc": static_lpcc, "mfcc": static_mfcc}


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
    framing = Framing(rate, settings["window_ms"], settings["hop_ms"], settings["preemphasis"])
    extract = EXTRACTORS[settings["type"]]
    for rows in progress(files.values(), "features of files"):
        for index, excerpt in read_together([(recording_of(row), rate) for row in rows]):
            samples = excerpt.samples
            # Every row gets a frame, so that every trial gets a score. Systems name short rows.
            if (missing := len(framing.window) - len(samples)) > 0:
                samples = np.pad(samples, (0, missing))
            save_statics(out, rows[index], extract(samples, framing, settings["coefficients"]))
        require_as_surveyed(rows[0])
