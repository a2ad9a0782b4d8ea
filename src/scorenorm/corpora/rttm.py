"""NIST rich transcription: `SPEAKER file channel onset duration <NA> <NA> name <NA> [<NA>]`."""

from collections.abc import Iterator
from pathlib import Path

from scorenorm.corpora.manifest import Manifest
from scorenorm.corpora.turns import Turn, annotation_files, manifest_of
from scorenorm.errors import ScorenormError
from scorenorm.formats.table import BLANKS, GENDERS, numbered_lines, parse_seconds

OTHER_TYPES = {
    *("SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}


def read(path: Path, *, audio: Path | None, speaker_labels: str | None) -> Manifest:
    turns = [turn for file in annotation_files(path, "rttm") for turn in _turns(file)]
    return manifest_of(turns, path, audio, speaker_labels)


def _turns(path: Path) -> Iterator[Turn]:
    turns, genders = [], {}
    for number, line in numbered_lines(path):
        place, (kind, *fields) = f"{path}, line {number}", line.split()
        if line.startswith((";", "#")) or kind.upper() in OTHER_TYPES:
            continue
        # A space in a name would push its second half into the confidence field.
        if (
            kind.upper() not in ("SPEAKER", "SPKR-INFO")
            or not 7 <= len(fields) <= 9
            or not all(
                field.lower() in BLANKS or field[0] in "-.0123456789" for field in fields[7:]
            )
        ):
            raise ScorenormError(
                f"{place}: expected `SPEAKER file channel onset duration <NA> <NA> name <NA>`, "
                f"with spaces between fields and none in names, but found {line[:100]!r}. Correct "
                "the line, or make it a comment with `;;`."
            )
        recording, channel, onset, duration, _, subtype, speaker, *_ = fields
        if kind.upper() == "SPKR-INFO":
            genders[recording, speaker] = GENDERS.get(subtype.lower(), "")
        else:
            start = parse_seconds(onset, place)
            end = start + parse_seconds(duration, place)
            turns.append(Turn(place, recording, speaker, start, end, channel))
    return (turn._replace(gender=genders.get((turn.recording, turn.speaker), "")) for turn in turns)
