"""A user's own manifest: a table with one row per utterance."""

import math
import re
from difflib import get_close_matches
from pathlib import Path

from scorenorm.corpora.channels import number_channels
from scorenorm.corpora.files import find_listed, require_audio
from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.corpora.overlap import without_overlap
from scorenorm.errors import ScorenormError
from scorenorm.formats.table import BLANKS, SYNONYMS, TextTable, parse_gender, read_table
from scorenorm.store.notes import Note

REQUIRED = ("path", "speaker")
OPTIONAL = (
    *("id", "gender", "session", "channel", "start", "end", "duration"),
    *("text", "condition", "role"),
)
COLUMN_SYNONYMS = {
    **SYNONYMS,
    "path": (
        *("file path", "audio path", "wav path", "audio filepath", "audio file", "wav file"),
        *("file", "file name", "wav", "audio"),
    ),
    "channel": ("side", "chan"),
    "start": ("start time", "begin", "begin time", "onset", "offset"),
    "end": ("end time", "stop", "stop time", "offset"),
    "text": ("transcript", "transcription", "sentence", "prompt", "words"),
}
ROLE_SPELLINGS = {
    **dict.fromkeys(["enrol", "enroll", "enrolment", "enrollment", "train", "training"], "enrol"),
    **dict.fromkeys(["test", "testing", "verify", "verification", "probe", "eval"], "test"),
    **dict.fromkeys(["world", "background", "ubm"], "world"),
    "cohort": "cohort",
    **dict.fromkeys(BLANKS - {"unknown"}, ""),
}
DURATION_SLACK_SECONDS = 1.0


def read(path: Path, *, audio: Path | None) -> Manifest:
    table = read_table(path, REQUIRED, OPTIONAL, synonyms=COLUMN_SYNONYMS)
    for row in table.rows:
        if blank := [column for column in REQUIRED if not row.cells[column]]:
            raise ScorenormError(
                f"{table.place(row)}: `{blank[0]}` is blank. Fill it in, or remove the row."
            )
    folders = [audio] if audio else [path.parent, path.parent / "clips"]  # as in Common Voice
    files, notes = find_listed((row.cells["path"] for row in table.rows), folders)
    if lost := [row for row in table.rows if row.cells["path"] not in files]:
        names = dict.fromkeys(row.cells["path"] for row in lost)
        remedy = f"Set `audio` to the folder where the paths start; {folders[0]} was searched."
        require_audio(names, table.place(lost[0]), remedy)
    first_rows = {row.cells["channel"]: row for row in reversed(table.rows)}
    channels = number_channels({word: table.place(row) for word, row in first_rows.items()})

    kept = [*table.ignored, *filter(None, map(table.columns.get, ("session", "channel")))]
    others = {heading: table.header.index(heading) for heading in kept}
    utterances = []
    for row, (start, end) in zip(table.rows, _spans(table), strict=True):
        cells, place = row.cells, table.place(row)
        name = cells["path"].replace("\\", "/").removeprefix("./")
        channel = channels[cells["channel"]]
        condition = cells["condition"].lower().rstrip(".")
        side = f"-{channel}" if channel > 1 else ""
        times = "" if (start, end) == (0, math.inf) else f"-{round(start * 1000):08d}"
        if (role := ROLE_SPELLINGS.get(cells["role"].lower())) is None:
            raise ScorenormError(
                f"{place}: {cells['role']!r} is not a role. Write enrol, test, world or cohort, or "
                "leave it blank. An unknown speaker is one with `test` rows only."
            )
        utterances.append(
            Utterance(
                id=cells["id"] or name + side + times,
                speaker=cells["speaker"],
                session=cells["session"] or name,
                path=files[cells["path"]],
                gender=parse_gender(cells["gender"], place),
                channel=channel,
                start=start,
                end=end,
                text=" ".join(cells["text"].split()),
                condition="" if condition in BLANKS else condition,
                role=role,
                columns=tuple((heading, row.values[at]) for heading, at in others.items()),
            )
        )
    manifest = without_overlap(utterances, trim=False)
    manifest.left_out += notes + _misspelt_columns(table)
    return manifest


def _spans(table: TextTable) -> list[tuple[float, float]]:
    # Without a start, a duration only describes the file.
    durations = table.seconds("duration") if "start" in table.columns else [None] * len(table.rows)
    # An `offset` is the end beside an `onset`, and else the start, as in NeMo's manifests.
    one_column = table.columns.get("start") == table.columns.get("end")
    ends = [None] * len(table.rows) if one_column else table.seconds("end")
    spans = []
    for row, start, end, duration in zip(
        table.rows, table.seconds("start"), ends, durations, strict=True
    ):
        if start is None and end is not None and "start" in table.columns:
            raise ScorenormError(
                f"{table.place(row)}: `start` is blank, but `end` is not. Fill it in."
            )
        start = start or 0.0
        if end is None:
            end = math.inf if duration is None else round(start + duration, 6)
        if end <= start:
            raise ScorenormError(
                f"{table.place(row)}: it ends at {end:g} s, not after its start at {start:g} s. "
                "Correct the times; if the column holds lengths, name it `duration`."
            )
        if duration is not None and end - start > duration + DURATION_SLACK_SECONDS:
            raise ScorenormError(
                f"{table.place(row)}: {start:g} to {end:g} is longer than the duration of "
                f"{duration:g} s. Give `start` and `end` in seconds, not in samples."
            )
        spans.append((start, end))
    return spans


def _misspelt_columns(table: TextTable) -> list[Note]:
    """Silently ignoring a `sesion` column would put one session in both enrolment and test."""
    absent = [column for column in OPTIONAL if column not in (*table.columns, "id", "duration")]
    return [
        Note("warning", "", f"{table.path}: column {name!r} has no role. Did you mean `{meant}`?")
        for name in table.ignored
        for meant in get_close_matches(name.lower(), absent, n=1, cutoff=0.75)
        or [word for word in re.split(r"[\W_]", name.lower()) if word in absent][:1]
    ]
