"""Reads tables with a header, as people and spreadsheets save them. Imports no numpy."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.formats.cells import BLANKS as BLANKS
from scorenorm.formats.rows import Header, find_header, rows_of
from scorenorm.formats.text import read_lines

MAX_SECONDS = 1e15  # far beyond any recording, and safe to multiply
TIMES = ("start", "end", "duration")
MILLISECONDS = "ms|msecs?|millis|milliseconds?"
OTHER_UNITS = "m|mins?|minutes?|h|hrs?|hours?|samples?|frames?|cs|centiseconds?|[uµμn]s"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[,.]\d{3}")
GENDERS = {
    **dict.fromkeys(["f", "female", "w", "woman", "women", "adult_female"], "f"),
    **dict.fromkeys(["m", "male", "man", "men", "adult_male"], "m"),
    **dict.fromkeys(["female_feminine", "feminine"], "f"),
    **dict.fromkeys(["male_masculine", "masculine"], "m"),
    **dict.fromkeys([*BLANKS, "u", "x", "o", "other", "child", "nonbinary", "non_binary"], ""),
    **dict.fromkeys(["intersex", "transgender", "do_not_wish_to_say", "prefer_not_to_say"], ""),
}
# Other names of the columns that several tables share, in order of preference.
SYNONYMS: Mapping[str, Sequence[str]] = {
    "id": ("utterance id", "utt id", "utterance", "utt", "segment id", "key"),
    "speaker": ("speaker id", "spk id", "spk", "spkr", "speaker name", "talker", "client id"),
    "gender": ("sex",),
    "session": ("session id", "sess"),
    "condition": ("cond",),
    "duration": ("dur", "seconds", "length"),
}


def numbered_lines(
    path: Path, *, encoding: str = "utf-8-sig", strip: str | None = None
) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number counted from 1."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.isspace():
            yield number, line.strip(strip)


def parse_gender(spelling: str, place: str) -> str:
    """Return "f", "m", or "" for neither. `place` is the file and line, for error messages."""
    word = re.sub(r"(?<=\w)[- ](?=\w)", "_", spelling.strip().lower().rstrip("."))
    if word not in GENDERS:
        raise ScorenormError(
            f"{place}: {spelling!r} is no gender. Write f or m, or leave it blank."
        )
    return GENDERS[word]


def parse_seconds(spelling: str, place: str) -> float:
    """A time given in seconds, as m:ss or as h:mm:ss, with a decimal point or comma."""
    text = spelling.strip()
    # In 1,250.5 the first mark must separate thousands, since another marks the decimals.
    if match := re.fullmatch(r"\d{1,3}([,.'\s])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", text):
        text = text.replace(match[1], "")
    text = text.replace(",", ".")
    try:
        parts = [float(part) for part in text.removesuffix("s").split(":")]
    except ValueError:
        parts = []
    if (
        not 1 <= len(parts) <= 3
        or not all(0 <= part < MAX_SECONDS for part in parts)
        or any(part >= 60 for part in parts[1:])
        or (text.startswith("-") and any(parts))
    ):
        raise ScorenormError(
            f"{place}: {spelling!r} is no time. Write seconds from 0, such as 83.5, or 0:01:23.5."
        )
    return sum(part * 60**power for power, part in enumerate(reversed(parts)))


class TableRow(NamedTuple):
    line: int
    cells: dict[str, str]  # by column; stripped, and blank where the table lacks the column
    values: list[str]  # all cells, in the header's order


class NoHeaderError(ScorenormError):
    """No line names each of the required columns once."""


@dataclass(frozen=True)
class TextTable:
    path: Path
    columns: dict[str, str]  # the wanted columns that it has, with the header's spelling
    ignored: list[str]  # the header's other names
    rows: list[TableRow]
    header: list[str]

    def place(self, row: TableRow) -> str:
        return f"{self.path}, line {row.line}"

    def seconds(self, column: str) -> list[float | None]:
        """A column of times, None where blank. Other cells show whether 1,250 means 1.25."""
        heading = self.columns.get(column, "").lower()
        unit = 1000 if re.search(rf"(\b|_)({MILLISECONDS})\b", heading) else 1
        if other := re.search(rf"[(\[]\s*(?:in )?({OTHER_UNITS})\.?\s*[)\]]", heading):
            raise ScorenormError(
                f"{self.path}: the column {self.columns[column]!r} is in {other[1]!r}. Give it in "
                "seconds, in milliseconds or as h:mm:ss, and name that unit."
            )
        times = [row.cells[name] for row in self.rows for name in self.columns if name in TIMES]
        decimal_comma = any(re.search(r",\d+$", t) and not _THOUSANDS.fullmatch(t) for t in times)
        ambiguous = "." if decimal_comma else ","
        values: list[float | None] = []
        for row in self.rows:
            cell, place = row.cells[column], f"{self.place(row)}, `{column}`"
            if ambiguous in cell and _THOUSANDS.fullmatch(cell):
                raise ScorenormError(
                    f"{place}: the `{ambiguous}` in {cell!r} may mark decimals or thousands. Write "
                    f"{cell}0 or {cell.replace(ambiguous, '')}."
                )
            values.append(None if cell.lower() in BLANKS else parse_seconds(cell, place) / unit)
        return values


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    synonyms: Mapping[str, Sequence[str]] = SYNONYMS,
    lines: list[str] | None = None,
    ragged: bool = False,
) -> TextTable:
    """Read the table under the first line that names all `required` columns.

    Names match whatever their case, spaces, underscores or unit. Titles above the header,
    empty rows, repeated headers and other columns are skipped. `lines` is the file's text, if it
    was read already. With `ragged`, the last column of a table that is separated by spaces or `|`
    may be missing or hold the separator.
    """
    lines = list(read_lines(path)) if lines is None else lines
    names = {column: (column, *synonyms.get(column, ())) for column in (*required, *optional)}
    (top, separator, header, _), positions = table_header(path, lines, names, required)
    if separator:  # the last columns may have no name
        header += [""] * len(re.findall(rf"[{separator}](?=[{separator}\s]*$)", lines[top - 1]))
    rows, width = [], len(header)
    for number, cells in rows_of(lines[top:], separator, str(path), first=top + 1, width=width):
        if ragged and separator in (None, "|"):
            cells[width - 1 :] = [(separator or " ").join(cells[width - 1 :])]
        # In a table separated by spaces, a missing cell would shift the later ones.
        if len(cells) > width or (len(cells) < width and not separator):
            raise ScorenormError(
                f"{path}, line {number}: {len(cells)} cells, but the header has {width}. Give each "
                f"column one cell, and put quotes round a cell that holds {separator or ' '!r}."
            )
        cells += [""] * (width - len(cells))
        wanted = {name: cells[positions[name]] if name in positions else "" for name in names}
        rows += [TableRow(number, wanted, cells)] * (cells != header)
    if not rows:
        raise ScorenormError(
            f"{path}: it has a header but no rows. Check the step that should have written it."
        )
    columns = {column: header[index] for column, index in positions.items()}
    ignored = [name for name in header if name and name not in columns.values()]
    return TextTable(path, columns, ignored, rows, header)


def _normalised_name(name: str) -> str:
    unit = rf"\s*[(\[].*|[\s_](s|secs?|seconds|{MILLISECONDS})$"
    return re.sub(r"[\W_]", "", re.sub(unit, "", name.lower()))


def table_header(
    path: Path, lines: list[str], names: Mapping[str, Sequence[str]], required: Sequence[str]
) -> tuple[Header, dict[str, int]]:
    """The header, and the place of each column that it has by one of its `names`."""
    spellings = {column: list(map(_normalised_name, own)) for column, own in names.items()}

    def places(header: Header) -> dict[str, int]:
        plain = list(map(_normalised_name, header.cells[:1000]))
        found = {c: [plain.index(n) for n in own if n in plain] for c, own in spellings.items()}
        return {column: at[0] for column, at in found.items() if at}

    def rate(header: Header) -> int:
        found = places(header)
        is_prose = header.commented and not header.separator and len(found) < len(header.cells)
        return 1 + (0 if is_prose else len(found.keys() & required))

    if not (header := find_header(lines, rate)):
        raise ScorenormError(f"{path}: the table is empty.")
    if rate(header) <= len(required):
        missing = [column for column in required if column not in places(header)] or required
        raise NoHeaderError(
            f"{path}, line {header.line}: no column named `{'` or `'.join(missing)}` in "
            f"{lines[header.line - 1].strip()[:100]!r}. The table needs a header that names "
            f"`{'` and `'.join(required)}`."
        )
    plain = list(map(_normalised_name, header.cells))
    for column, place in places(header).items():
        if plain.count(plain[place]) > 1:
            raise NoHeaderError(
                f"{path}, line {header.line}: two columns are named `{column}`. "
                "Rename or remove one."
            )
    return header, places(header)
