"""Decode one shard of a corpus and store the cepstra of its rows."""

from typing import Any

import numpy as np

from scorenorm.corpora.manifest import Utterance, grouped, require_as_surveyed, shard_of
from scorenorm.features.degrade import degrade_utterance
from scorenorm.features.frames import Framing, Statics
from scorenorm.features.lpcc import static_lpcc
from scorenorm.features.mfcc import static_mfcc
from scorenorm.features.store import save_statics
from scorenorm.formats.audio import Samples, decode_audio, excerpt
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
    for path, rows in progress(files.items(), "features of files"):
        _extract_file(out, path, rows, settings, rate)


def _extract_file(
    out: ArtifactWriter, path: str, rows: list[Utterance], settings: dict[str, Any], rate: int
) -> None:
    """Its own function, so that one file's samples are freed before the next is decoded."""
    audio, native_rate = decode_audio(path)
    require_as_surveyed(rows[0])
    for row in rows:
        samples = excerpt(
            audio, native_rate, rate=rate, channel=row.channel, start=row.start, end=row.end
        )
        save_statics(out, row, _statics(samples, rate, row, settings))


def _statics(samples: Samples, rate: int, row: Utterance, settings: dict[str, Any]) -> Statics:
    framing = Framing(rate, settings["window_ms"], settings["hop_ms"], settings["preemphasis"])
    # Every row gets a frame, so that every trial gets a score; systems name those too short.
    if (missing := len(framing.window) - len(samples)) > 0:
        samples = np.pad(samples, (0, missing))
    samples = degrade_utterance(samples, rate, row)
    return EXTRACTORS[settings["type"]](samples, framing, settings["coefficients"])
