"""What STM, RTTM and Hub-4 share: timed turns in long recordings, each of which is a session."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from scorenorm.corpora.channels import annotated_channels
from scorenorm.corpora.files import File, normalised_name, recordings, require_audio, walk
from scorenorm.corpora.manifest import Manifest, Utterance, grouped
from scorenorm.corpora.overlap import ROUNDING_SECONDS, SHORTEST_REMAINDER_SECONDS, without_overlap
from scorenorm.corpora.speaker_labels import local_labels
from scorenorm.errors import ScorenormError, a_few
from scorenorm.store.notes import Note

FOCUS_CONDITIONS = {
    "f0": "clean",
    "f1": "spontaneous",
    "f2": "telephone",
    "f3": "music",
    "f4": "degraded",
    "f5": "non-native",
    "fx": "other",
}
UNKNOWN_SPEAKERS = ("<na>", "unknown", "unidentified", "?")


class Turn(NamedTuple):
    place: str
    recording: str
    speaker: str  # blank for a span that is marked as overlapped
    start: float
    end: float
    channel: str = ""
    gender: str = ""
    text: str = ""
    condition: str = ""


def annotation_files(path: Path, extension: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [Path(file.path) for file in walk(path) if file.extension == extension]


def manifest_of(
    turns: Sequence[Turn], path: Path, audio: Path | None, speaker_labels: str | None
) -> Manifest:
    """Find the recordings, and tell each turn's speaker and channel."""
    folder = audio or (path if path.is_dir() else path.parent)
    files = _find_recordings(dict.fromkeys(turn.recording for turn in turns), folder, path)
    in_file = grouped(turns, lambda turn: files[turn.recording].path).items()
    channels, of_channels = annotated_channels({f: {t.channel for t in own} for f, own in in_file})
    named = {
        file: {t.speaker for t in own if t.speaker.lower() not in ("", *UNKNOWN_SPEAKERS)}
        for file, own in in_file
    }
    local, of_labels = local_labels(named, speaker_labels)
    notes = [Note("warning", "", f"{path}: {text}") for text in (of_channels, of_labels) if text]
    rows = []
    for turn in turns:
        file = files[turn.recording]
        session = "/".join((*re.split(r"[/\\]", turn.recording)[:-1], file.stem))
        speaker = f"{session}/{turn.speaker}" if turn.speaker in local else turn.speaker
        row = Utterance(
            "", speaker, session, file.path, turn.gender, channels[file.path][turn.channel],
            turn.start, round(turn.end, 6), turn.text, turn.condition,
        )  # fmt: skip
        if turn.speaker.lower() in UNKNOWN_SPEAKERS:
            notes.append(Note("utterance", _utterance_id(row), "its speaker is unknown"))
            row = row._replace(speaker="")
        if row.start < row.end:
            rows.append(row._replace(id=_utterance_id(row)))
        elif row.speaker:
            notes.append(Note("utterance", _utterance_id(row), "it has no length"))
    return clean_turns(rows, notes)


def clean_turns(rows: list[Utterance], notes: list[Note]) -> Manifest:
    """Cut out repeated and overlapped speech, and name each row by its time."""
    clean = without_overlap(_without_repeated_audio(rows, notes), trim=True)
    named = [row._replace(id=_utterance_id(row)) for row in clean.utterances]
    return Manifest(named, notes + clean.left_out)


def _without_repeated_audio(rows: list[Utterance], notes: list[Note]) -> list[Utterance]:
    """Start each turn after the same speaker's earlier ones, so that no audio counts twice."""
    kept = []
    reached: dict[tuple[str, int, str], float] = {}
    for row in sorted(rows, key=lambda row: (row.start, -row.end)):
        voice = (row.path, row.channel, row.speaker)
        until = reached.get(voice, -1.0)
        reached[voice] = max(until, row.end)
        if row.end <= until or (row.speaker and row.start < until - ROUNDING_SECONDS):
            if row.speaker:
                notes.append(Note("utterance", row.id, "repeats audio of the speaker's last turn"))
            if row.end - until < SHORTEST_REMAINDER_SECONDS:
                continue
            row = row._replace(start=until, text="")
        kept.append(row)
    return kept


def _utterance_id(row: Utterance) -> str:
    side = f"-{row.channel}" if row.channel > 1 else ""
    return f"{row.session}{side}-{round(row.start * 1000):08d}-{round(row.end * 1000):08d}"


def _find_recordings(names: Collection[str], folder: Path, place: Path) -> dict[str, File]:
    def key(name: str) -> str:
        # Hub-4 pads names to eight letters with `_`, and not alike in audio and transcripts.
        return normalised_name(name).rstrip("_")

    found: dict[str, File] = {}
    # The folder may be someone's home: go down only for what is not at the top.
    for depth in (0, 1, 100):
        by_name = grouped(recordings(walk(folder, depth=depth)), lambda file: key(file.name))
        for name in [name for name in names if name not in found]:
            *above, last = re.split(r"[/\\]", name)
            files = by_name.get(key(last), [])
            files = [
                file for file in files if normalised_name(file.name) == normalised_name(last)
            ] or files
            if above:
                files = [file for file in files if file.folders[-1:] == (above[-1],)] or files
            if len(files) > 1:
                raise ScorenormError(
                    f"{place}: recording {name!r} could be {a_few([f.path for f in files])}. "
                    "Set `audio` to a folder that holds only one of them."
                )
            if files:
                found[name] = files[0]
        if len(found) == len(names):
            break
    missing = [name for name in names if name not in found]
    require_audio(missing, place, f"Set `audio` to the recordings' folder; {folder} was searched.")
    return found
