"""Complete a reader's manifest from the audio files: checksum, sample rate and length."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from scorenorm.audio.conditions import steps_of
from scorenorm.corpora.degrading import Degrader
from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.corpora.readers import read_corpus
from scorenorm.corpora.turns import clean_turns
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.progress import progress
from scorenorm.seeds import derive_seed, shuffled
from scorenorm.store.digests import FileCache, file_digest
from scorenorm.store.notes import Note

# Transcripts often run a little past the end of their audio.
OVERRUN_SECONDS = 0.5
SHOWN_FAULTS = 5


def survey(
    folders: Sequence[str],
    cache: FileCache,
    *,
    format: str,
    subsets: Sequence[str],
    audio: str | None,
    files_per_speaker: int | None,
    skip_unreadable: bool,
    degrade: Sequence[str],
    seed: int,
    speaker_labels: str | None = None,
) -> Manifest:
    """Read the corpus in `folders`, and give each row its digest, rate, end and degradation."""
    read = partial(
        read_corpus,
        subsets=subsets,
        audio=Path(audio) if audio else None,
        speaker_labels=speaker_labels,
    )
    parts = [read(format, Path(folder)) for folder in folders]
    if format in ("stm", "rttm"):
        parts = [_fit_mono_files(part, cache, decode=skip_unreadable) for part in parts]
    rows = sorted(row for part in parts for row in part.utterances)
    if files_per_speaker is not None:
        rows = _first_files(rows, files_per_speaker, seed)
    # Only decoding finds every fault, and a file to skip must be known before the protocol.
    paths = dict.fromkeys(row.path for row in rows)
    files = {
        path: _probe_cached(path, cache, decode=skip_unreadable)
        for path in progress(paths, "reading audio files")
    }

    kept, faults = [], {}
    for row in rows:
        file = files[row.path]
        if "fault" in file:
            faults[row.path] = Note("file", row.path, file["fault"])
        elif fault := _why_outside_file(row, file["seconds"], file["channels"]):
            faults[row.id] = Note("utterance", row.id, fault)
        else:
            end = min(row.end, file["seconds"])
            kept.append(row._replace(end=end, digest=file["digest"], rate=file["rate"]))
    if faults and not (skip_unreadable and kept):
        raise ScorenormError(_unusable_audio_message(list(faults.values()), skip_unreadable))
    if mixed := {
        row.path: None for row in kept if not row.channel and files[row.path]["channels"] > 1
    }:
        warn(
            f"The channels of {a_few(mixed)} are mixed down. If they are the two sides of a call, "
            "give each row its `channel` in a `csv` manifest."
        )
    if len(rates := sorted({row.rate for row in kept})) > 1:
        lowest = dict.fromkeys(row.path for row in kept if row.rate == rates[0])
        warn(
            f"The corpus has sample rates up to {rates[-1]} Hz, but {a_few(lowest)} at {rates[0]} "
            "Hz. Unless the experiment sets `sample_rate`, all audio is resampled to that."
        )
    if degrade:
        kept = [_degraded(row, degrade, seed) for row in kept]
    return Manifest(kept, [note for part in parts for note in part.left_out] + [*faults.values()])


def _probe_cached(path: str, cache: FileCache, *, decode: bool) -> dict[str, Any]:
    def probe(file: Path) -> dict[str, Any]:
        from scorenorm.audio.recording import Recording

        return Recording(file).info(decode_all=decode)._asdict() | {"digest": file_digest(file)}

    try:
        return cache.value(path, probe)
    except ScorenormError as error:  # not cached, since a network fault may be temporary
        return {"fault": str(error)}


def _fit_mono_files(manifest: Manifest, cache: FileCache, *, decode: bool) -> Manifest:
    """An annotation may name both sides of a call whose audio has since been mixed down."""
    rows = manifest.utterances
    paths = sorted({row.path for row in rows if row.channel > 1})
    mono = dict.fromkeys(
        path for path in paths if _probe_cached(path, cache, decode=decode).get("channels") == 1
    )
    if not mono:
        return manifest
    reason = (
        f"{a_few(mono)}: annotated on a second channel, but mono, so read as a mix of the two. "
        "If a file holds only one side of a call, remove the other side's lines."
    )
    merged = clean_turns([row._replace(channel=1) for row in rows if row.path in mono], [])
    kept = [row for row in rows if row.path not in mono] + merged.utterances
    return Manifest(kept, [*manifest.left_out, *merged.left_out, Note("warning", "", reason)])


def _why_outside_file(row: Utterance, seconds: float, channels: int) -> str | None:
    if row.channel > channels:
        return f"{row.path}: {row.id!r} is on channel {row.channel}, but the file has {channels}."
    latest = row.start if row.end == float("inf") else row.end - OVERRUN_SECONDS
    if max(row.start, latest) >= seconds:
        return (
            f"{row.path}: {row.id!r} reaches past the file's end at {seconds:.2f} s. The file may "
            "be cut short, or the times may not be in seconds."
        )
    return None


def _unusable_audio_message(faults: list[Note], skip_unreadable: bool) -> str:
    lines = [fault.reason for fault in faults[:SHOWN_FAULTS]]
    if len(faults) > SHOWN_FAULTS:
        lines.append(f"... and {len(faults) - SHOWN_FAULTS:,} more.")
    if skip_unreadable:
        return "\n  ".join(["none of the audio can be used.", *lines])
    remedy = "Fix or remove it, or set `skip_unreadable: true` on the corpus to leave it out."
    return "\n  ".join([f"some audio cannot be used. {remedy}", *lines])


def _first_files(rows: list[Utterance], count: int, seed: int) -> list[Utterance]:
    files: dict[str, dict[str, str]] = {}
    for row in rows:
        files.setdefault(row.speaker, {}).setdefault(row.path, row.id)
    chosen = {speaker: set(shuffled(ids.values(), seed)[:count]) for speaker, ids in files.items()}
    return [row for row in rows if files[row.speaker][row.path] in chosen[row.speaker]]


def _degraded(row: Utterance, conditions: Sequence[str], seed: int) -> Utterance:
    condition = conditions[derive_seed(seed, "degrade", row.speaker, row.session) % len(conditions)]
    if any(step.source for step in steps_of(condition)):  # a later job draws its sounds
        return row._replace(condition=condition)
    return Degrader(seed)(row, condition)._replace(condition=condition)
