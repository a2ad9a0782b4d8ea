"""NIST segment time marks: `file channel speaker begin end [<o,f2,female>] text`."""

import re
from collections.abc import Iterator
from pathlib import Path

from scorenorm.corpora.manifest import Manifest
from scorenorm.corpora.turns import FOCUS_CONDITIONS, Turn, annotation_files, manifest_of
from scorenorm.errors import ScorenormError
from scorenorm.formats.table import GENDERS, numbered_lines, parse_seconds

NOT_SPEECH = {"ignore_time_segment_in_scoring", "inter_segment_gap", "excluded_region"}


def read(path: Path, *, audio: Path | None, speaker_labels: str | None) -> Manifest:
    turns = [turn for file in annotation_files(path, "stm") for turn in _turns(file)]
    return manifest_of(turns, path, audio, speaker_labels)


def _turns(path: Path) -> Iterator[Turn]:
    for number, line in numbered_lines(path):
        if line.startswith((";", "#")):
            continue
        place, fields = f"{path}, line {number}", line.split()
        if len(fields) < 5:
            raise ScorenormError(
                f"{place}: expected `file channel speaker begin end`, separated by spaces, but "
                f"found {line[:80]!r}. Complete the line, or make it a comment with `;;`."
            )
        recording, channel, speaker, begin, finish, *words = fields
        label, text = "", " ".join(words)
        if match := re.match(r"<([^>]*)> ?(.*)", text):
            label, text = match.groups()
        if speaker.lower() in NOT_SPEECH or text.lower() in NOT_SPEECH:
            continue
        start, end = parse_seconds(begin, place), parse_seconds(finish, place)
        if end < start:
            raise ScorenormError(
                f"{place}: it ends at {finish} s, before it begins at {begin} s. The fifth field "
                "is the end, not the duration."
            )
        tags = re.split(r"[,_ ]+", label.lower())
        gender = next((GENDERS[tag] for tag in tags if tag in ("f", "m", "female", "male")), "")
        condition = next((FOCUS_CONDITIONS[tag] for tag in tags if tag in FOCUS_CONDITIONS), "")
        yield Turn(place, recording, speaker, start, end, channel, gender, text, condition)
