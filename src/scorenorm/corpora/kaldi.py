"""A Kaldi data folder: wav.scp and utt2spk, and perhaps segments, text and genders."""

import math
import os
import re
from pathlib import Path
from typing import NamedTuple

from scorenorm.corpora.files import find_listed, require_audio
from scorenorm.corpora.kaldi_pipes import source_of
from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.corpora.overlap import without_overlap
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.speakers import UtteranceInfo, split_speakers
from scorenorm.formats.table import numbered_lines, parse_gender, parse_seconds
from scorenorm.store.notes import Note


class Entry(NamedTuple):
    place: str
    value: str


class KaldiSegment(NamedTuple):
    recording: str
    start: float = 0.0
    end: float = math.inf
    channel: int = 0


def read(path: Path) -> Manifest:
    folder = path.parent if path.name == "wav.scp" else path
    wavs, speakers = _entries(folder / "wav.scp"), _entries(folder / "utt2spk")
    texts, spk2gender, utt2gender, segments = (
        _entries(folder / name) if (folder / name).exists() else {}
        for name in ("text", "spk2gender", "utt2gender", "segments")
    )
    spans = {name: _segment(entry) for name, entry in segments.items()}
    spans = spans or {name: KaldiSegment(name) for name in wavs}
    _require_listed([name for name in speakers if name not in spans], folder, bool(segments))
    used = dict.fromkeys(spans[name].recording for name in speakers)
    _require_listed([name for name in used if name not in wavs], folder, False)

    sources = {name: source_of(wavs[name].value, wavs[name].place) for name in used}
    files, notes = find_listed(
        (source.file for source in sources.values()), _recipe_folders(folder)
    )
    require_audio(
        [source.file for source in sources.values() if source.file not in files],
        folder / "wav.scp",
        "Relative paths start at this folder, at one above it, or at the working folder.",
    )
    utterances = []
    sessions: dict[tuple[str, str], str] = {}
    for name, (place, speaker) in speakers.items():
        if len(speaker.split()) != 1:
            raise ScorenormError(f"{place}: expected `utterance speaker`. Is this file spk2utt?")
        recording, start, end, channel = spans[name]
        source = sources[recording].cut(start, end)
        file, channel = files[source.file], source.channel or channel
        # Under speaker/session/file, the files of one video or chapter are one session.
        above = source.file.split("/")[-3:-1]
        session = above[1] if len(above) == 2 and above[0] == speaker else recording
        # So are the recordings that wav.scp cuts from one file.
        session = sessions.setdefault((speaker, file), session)
        stated = spk2gender.get(speaker) or utt2gender.get(name)
        gender = parse_gender(stated.value, stated.place) if stated else ""
        text = " ".join(texts[name].value.split()) if name in texts else ""
        utterances.append(
            Utterance(name, speaker, session, file, gender, channel, source.start, source.end, text)
        )

    notes += [Note("utterance", n, "not in utt2spk") for n in spans if n not in speakers]
    notes += [
        Note(
            "warning",
            "",
            f"{folder}: wav.scp resamples to {rate} Hz, but its commands are not "
            "run. The experiment's `sample_rate` decides.",
        )
        for rate in {source.rate for source in sources.values()} - {""}
    ]
    if problem := split_speakers({row.id: UtteranceInfo(row.speaker) for row in utterances}):
        notes.append(Note("warning", "", f"{folder / 'utt2spk'}: {problem}"))
    manifest = without_overlap(utterances, trim=False)
    manifest.left_out += notes
    return manifest


def _entries(path: Path) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for number, line in numbered_lines(path):
        key, *rest = line.split(maxsplit=1)
        entry = Entry(f"{path}, line {number}", "".join(rest))
        if entries.setdefault(key, entry).value != entry.value:
            raise ScorenormError(f"{entry.place}: {key!r} is listed twice. Remove one line.")
    return entries


def _segment(entry: Entry) -> KaldiSegment:
    fields = entry.value.split()
    if len(fields) != 3 and not (len(fields) == 4 and fields[3].isdecimal()):
        raise ScorenormError(f"{entry.place}: expected `utterance recording start end`.")
    recording, start, end, *channel = fields
    return KaldiSegment(
        recording,
        parse_seconds(start, entry.place),
        math.inf if re.fullmatch(r"-1(\.0*)?", end) else parse_seconds(end, entry.place),
        int(channel[0]) + 1 if channel else 0,  # Kaldi counts this field from 0
    )


def _require_listed(missing: list[str], folder: Path, in_segments: bool) -> None:
    if missing:
        raise ScorenormError(
            f"{folder / ('segments' if in_segments else 'wav.scp')}: no line for {a_few(missing)}. "
            "Add them, or run Kaldi's utils/fix_data_dir.sh."
        )


def _recipe_folders(folder: Path) -> list[Path]:
    """Where relative paths may start, nearest first."""
    above = Path(os.path.abspath(folder)).parents
    return [
        folder,
        *(p if folder.is_absolute() else Path(os.path.relpath(p)) for p in above),
        Path(),
    ]
