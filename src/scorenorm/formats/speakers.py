"""Reads each utterance's speaker and metadata, from utt2spk, spk2utt or a table."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.names import canonical
from scorenorm.formats.rows import (
    TITLE_LINES,
    WORDS,
    Row,
    cells_of,
    rows_of,
    separator_of,
    usual_width,
)
from scorenorm.formats.table import (
    BLANKS,
    SYNONYMS,
    NoHeaderError,
    TextTable,
    parse_gender,
    read_table,
    table_header,
)
from scorenorm.formats.text import joined_paths, read_lines

_SYNONYMS = {
    **SYNONYMS,
    "id": (*SYNONYMS["id"], "segment", "file", "filename", "path", "wav"),
    "speaker": (*SYNONYMS["speaker"], "subject id", "subject", "spkr id", "person", "identity"),
    "duration": (*SYNONYMS["duration"], "speech duration"),
}
_COLUMNS = ("id", "speaker", "gender", "condition", "duration")
_CHAPTER = re.compile(r"(.*\d)[-_]\d+")


class UtteranceInfo(NamedTuple):
    """The metadata of one utterance or model. A blank or 0 means unknown."""

    speaker: str
    gender: str = ""
    condition: str = ""
    seconds: float = 0.0
    columns: Mapping[str, str] = MappingProxyType({})  # the table's other cells, by heading


_Entry = tuple[int, str, UtteranceInfo]  # line, id, metadata


def read_speakers(path: str | Path, ids: Sequence[str] = ()) -> dict[str, UtteranceInfo]:
    """Metadata by utterance id. Warns if the file seems to split real speakers.

    `ids` are the ids that the caller will look up. They show which column holds the ids, and
    only they get entries from a table with one row per speaker. Some may still be missing.
    """
    known: dict[str, UtteranceInfo] = {}
    for file in joined_paths(path):
        for line, name, info in _entries(Path(file), ids):
            if not info.speaker.isascii():
                info = info._replace(speaker=canonical(info.speaker))
            if (earlier := known.setdefault(name, info)) is not info and earlier[:4] != info[:4]:
                raise ScorenormError(
                    f"{file}, line {line}: {name!r} was listed before with other values. Keep one."
                )
    if problem := split_speakers(known):
        warn(f"{path}: {problem}")
    return known


def read_speakerless(path: str | Path) -> dict[str, UtteranceInfo]:
    """The same from tables with ids but no speakers; else nothing. Each id is its own speaker."""
    known: dict[str, UtteranceInfo] = {}
    for file in joined_paths(path):
        with suppress(NoHeaderError):
            table = read_table(Path(file), ("id",), _COLUMNS[1:], synonyms=_SYNONYMS)
            if all(row.cells["speaker"].lower() in BLANKS for row in table.rows):
                table.columns["speaker"] = table.columns["id"]
                for row in table.rows:
                    row.cells["speaker"] = row.cells["id"]
                known |= {name: info for _, name, info in _from_table(table, ())}
    return known


def split_speakers(known: Mapping[str, UtteranceInfo]) -> str:
    """A warning if the `speakers` are really utterances or chapters; else blank."""
    harm = "one speaker counts as several: intervals are too narrow, and targets become impostors"
    sizes = Counter(info.speaker for info in known.values())
    alone = sum(name == info.speaker and sizes[name] == 1 for name, info in known.items())
    if alone > 1 and 2 * alone > len(known):
        return (
            f"{alone:,} ids are each their own speaker, as in the utt2spk that Kaldi writes when "
            f"speakers are unknown. If so, {harm}. Give an utt2spk with the real speakers."
        )
    readers = [found[1] for speaker in sizes if (found := _CHAPTER.fullmatch(speaker))]
    if len(readers) == len(sizes) > len(set(readers)) > 1 and all(
        info.speaker in name for name, info in known.items()
    ):
        return (
            f"speakers such as {next(iter(sizes))!r} look like `reader-chapter`, as in Kaldi's "
            f"LibriSpeech folders. If so, {harm}. Give an utt2spk of the readers, as made by "
            "`sed -E 's/[-_][0-9]+$//' utt2spk`."
        )
    return ""


def has_conditions(path: str | Path) -> bool:
    """Whether a speakers table has a column of conditions. Reads only the top of the file."""

    names = {column: (column, *_SYNONYMS[column]) for column in _COLUMNS}

    def has_column(file: str, beside: str) -> bool:
        lines = list(islice(read_lines(file), TITLE_LINES))
        with suppress(ScorenormError):
            return bool(table_header(Path(file), lines, names, (beside, "condition")))
        return False

    return all(has_column(f, "speaker") or has_column(f, "gender") for f in joined_paths(path))


def _entries(path: Path, ids: Sequence[str]) -> list[_Entry]:
    lines = list(read_lines(path))  # once, since it may be a pipe

    def table(*required: str) -> TextTable:
        optional = [column for column in _COLUMNS if column not in required]
        by_speaker = "gender" in required
        return read_table(
            path, required, optional, synonyms=_SYNONYMS, lines=lines, ragged=by_speaker
        )

    try:
        return _from_table(table("id", "speaker"), ids)
    except NoHeaderError as error:
        no_header = error
    rows, wanted = list(rows_of(lines, separator_of(lines, values=0), str(path))), set(ids)
    if usual_width(cells for _, cells in rows[:200]) == 2:  # then `#my own list` is a comment
        rows = [row for row in rows if len(row[1]) == 2 or not row[1][0].startswith("#")]
    widths = Counter(len(cells) for _, cells in rows)
    two_columns = 2 * widths[2] > len(rows)
    if two_columns and len(rows) > 2 and all(_is_gender(cells[-1]) for _, cells in rows[1:]):
        return _from_spk2gender(rows, ids, path)
    first = {cells[0] for _, cells in rows}
    ids_come_first = two_columns and (not wanted or not first.isdisjoint(wanted))
    # Models may be named after their speakers, so a spk2utt can also start with wanted ids.
    if not ids_come_first or (wanted and (len(first) < len(rows) or max(widths) > 2)):
        spk2utt = [
            (line, name, UtteranceInfo(cells[0]))
            for line, cells in rows
            for name in cells_of(lines[line - 1], WORDS)[1:]
        ]
        names = {name for _, name, _ in spk2utt}
        if len(names) == len(spk2utt) > 0 and (not wanted or names & wanted):
            return spk2utt
    if (wanted and not ids_come_first) or len(rows) == 1:
        for required in ("id", "gender"), ("speaker",), ("gender",):
            with suppress(NoHeaderError):
                if entries := _from_table(table(*required), ids):
                    return entries
    if not two_columns:
        advice = " Without a header, give Kaldi's utt2spk or spk2utt." if rows else ""
        raise ScorenormError(f"{no_header}{advice}")
    for line, cells in rows:
        if len(cells) != 2 or not cells[0]:
            raise ScorenormError(
                f"{path}, line {line}: expected `utterance speaker`, but found "
                f"{' '.join(cells)[:100]!r}. Correct the line."
            )
    info_of = cache(UtteranceInfo)  # one object a speaker, for speed
    return [(line, name, info_of(speaker)) for line, (name, speaker) in rows]


def _from_spk2gender(rows: list[Row], ids: Sequence[str], path: Path) -> list[_Entry]:
    speakers = {
        cells[0]: (line, UtteranceInfo(cells[0], cells[-1][0].lower()))
        for line, cells in rows
        if _is_gender(cells[-1])
    }
    if entries := list(_by_speaker(speakers, ids)):
        return entries
    raise ScorenormError(f"{path}: it gives genders, not speakers. Give an utt2spk file.")


def _is_gender(cell: str) -> bool:
    return cell.lower() in ("f", "m", "female", "male")


def _from_table(table: TextTable, ids: Sequence[str]) -> list[_Entry]:
    key, per_utterance = _key_column(table, ids)
    if key is None:
        return []
    others = [(table.header.index(heading), heading) for heading in table.ignored]
    wanted, entries = set(ids), []
    for row, seconds in zip(table.rows, table.seconds("duration"), strict=True):
        cells, name, place = row.cells, row.values[key], table.place(row)
        speaker = cells["speaker"] if per_utterance else name
        if not (name and speaker):
            if wanted and name not in wanted:  # such as NIST's unlabelled segments
                continue
            raise ScorenormError(f"{place}: the id or the speaker is blank. Fill it in.")
        info = UtteranceInfo(
            speaker,
            parse_gender(cells["gender"], place),
            "" if cells["condition"].lower() in BLANKS else cells["condition"].lower(),
            (seconds or 0.0) if per_utterance else 0.0,
            {heading: row.values[column] for column, heading in others if column != key},
        )
        entries.append((row.line, name, info))
    if per_utterance:
        return entries
    return list(_by_speaker({name: (line, info) for line, name, info in entries}, ids))


def _key_column(table: TextTable, ids: Sequence[str]) -> tuple[int | None, bool]:
    """The column that joins the table to `ids`, and whether it holds ids or else speakers."""
    named = {column: table.header.index(heading) for column, heading in table.columns.items()}
    default = named.get("id") if "speaker" in named else None
    if not ids or (
        default is not None and not {*ids}.isdisjoint(r.cells["id"] for r in table.rows)
    ):
        return default, True
    sample = list(map(canonical, ids[:: len(ids) // 200 + 1]))
    columns = [
        {canonical(row.values[column]) for row in table.rows} for column in range(len(table.header))
    ]
    speaker = named.get("speaker")

    def one_per_row(column: int | None) -> bool:
        return column is None or 10 * len(columns[column]) > 9 * len(table.rows)

    # How many of the ids each reading finds. Of equal ones, the first wins.
    found: dict[tuple[int | None, bool], int] = {(default, True): 0}
    for column, cells in enumerate(columns):
        if speaker not in (None, column):
            found[column, True] = len(cells.intersection(sample))
    for column in sorted(range(len(columns)), key=lambda column: column != speaker):
        if one_per_row(column) and one_per_row(speaker):
            speakers = (_speaker_in(name, columns[column]) for name in sample)
            found[column, False] = len(list(filter(None, speakers)))
    return max(found, key=found.__getitem__)


def _by_speaker(
    speakers: Mapping[str, tuple[int, UtteranceInfo]], ids: Sequence[str]
) -> Iterator[_Entry]:
    speakers = {canonical(name): entry for name, entry in speakers.items()}
    for name in ids:
        if (speaker := _speaker_in(name, speakers)) is not None:
            yield speakers[speaker][0], name, speakers[speaker][1]


def _speaker_in(name: str, speakers: Collection[str]) -> str | None:
    """The speaker whose name starts the id, or else exactly one part of its path."""
    name = canonical(name)
    for parts in [name], re.split(r"[/\\]", name):
        found = set()
        for part in parts:
            starts = [part[: end.start()] for end in re.finditer(r"[\W_]|$", part)]
            found.update([start for start in starts if start and start in speakers][-1:])
        if len(found) == 1:
            return found.pop()
    return None
