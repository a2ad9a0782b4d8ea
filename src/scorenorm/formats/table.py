"""Reads tables with a header, as people and spreadsheets save them. Imports no numpy."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import read_lines

WHITESPACE = " "
SEPARATORS = ("\t", ",", ";", "|", WHITESPACE)
TITLE_LINES = 30
MAX_SECONDS = 1e15  # far beyond any recording, and safe to multiply
TIMES = ("start", "end", "duration")
MILLISECONDS = "ms|msecs?|millis|milliseconds?"
OTHER_UNITS = "m|mins?|minutes?|h|hrs?|hours?|samples?|frames?|cs|centiseconds?|[uµμn]s"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[,.]\d{3}")
_QUOTED = re.compile(r'"(?:[^"]|"")*+" *')
BLANKS = frozenset({"", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "unknown"})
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


@dataclass(frozen=True)
class TextTable:
    path: Path
    separator: str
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
    top, separator, header, positions = _find_header(path, lines, names, required)
    rows = []
    for number, cells in _split_rows(path, lines, top + 1, separator, len(header)):
        if not any(cells) or cells == header or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if ragged and separator in (WHITESPACE, "|"):
            cells[len(header) - 1 :] = [separator.join(cells[len(header) - 1 :])]
        # In a table separated by spaces, a missing cell would shift the later ones.
        if any(cells[len(header) :]) or (separator == WHITESPACE and len(cells) < len(header)):
            raise ScorenormError(
                f"{path}, line {number}: {len(cells)} cells, but the header has {len(header)}. "
                f"Give each column one cell, and put quotes round a cell that holds {separator!r}."
            )
        cells += [""] * (len(header) - len(cells))
        wanted = {name: cells[positions[name]] if name in positions else "" for name in names}
        rows.append(TableRow(number, wanted, cells))
    columns = {column: header[index] for column, index in positions.items()}
    ignored = [name for name in header if name and name not in columns.values()]
    return TextTable(path, separator, columns, ignored, rows, header)


def _normalised_name(name: str) -> str:
    unit = rf"\s*[(\[].*|[\s_](s|secs?|seconds|{MILLISECONDS})$"
    return re.sub(r"[\W_]", "", re.sub(unit, "", name.lower()))


def _find_header(
    path: Path, lines: list[str], names: Mapping[str, Sequence[str]], required: Sequence[str]
) -> tuple[int, str, list[str], dict[str, int]]:
    """The header's index, the separator, the header's cells and where each column is."""
    non_empty = [i for i, line in enumerate(lines) if line.strip(' \t\n,;"')][:TITLE_LINES]
    if not non_empty:
        raise ScorenormError(f"{path}: the table is empty.")
    declared = re.fullmatch(r'"?sep=(.)"?\W*', lines[non_empty[0]], re.IGNORECASE)
    closest: tuple[int, list[str]] = (non_empty[0], list(required))
    for index in non_empty:
        for separator in (declared[1],) if declared else SEPARATORS:
            try:
                _, header = next(_split_rows(path, [lines[index]], 0, separator))
            except ScorenormError:
                continue
            plain = [_normalised_name(name) for name in header]
            positions = {}
            for column, spellings in names.items():
                if found := [name for name in map(_normalised_name, spellings) if name in plain]:
                    positions[column] = plain.index(found[0])
            missing = [column for column in required if column not in positions]
            if not missing:
                for column, place in positions.items():
                    if plain.count(plain[place]) > 1:
                        raise ScorenormError(
                            f"{path}, line {index + 1}: two columns are named `{column}`. "
                            "Rename or remove one."
                        )
                return index, separator, header, positions
            if len(missing) < len(closest[1]):
                closest = (index, missing)
    index, missing = closest
    raise ScorenormError(
        f"{path}, line {index + 1}: no column named `{'` or `'.join(missing)}` in "
        f"{lines[index].strip()[:100]!r}. The table needs a header that names "
        f"`{'` and `'.join(required)}`."
    )


def _split_rows(
    path: Path, lines: list[str], first: int, separator: str, width: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The stripped cells of each record from index `first` on, with the line where it starts."""
    number = first + 1
    try:
        if separator == WHITESPACE:
            for number, line in enumerate(lines[first:], first + 1):
                yield number, [a or b for a, b in re.findall(r'"([^"]*)"|(\S+)', line)]
            return
        # Spaces after a closing quote are harmless; a quote that never closes swallows rows.
        padding = re.compile(f'("(?:[^"]|"")*+") +(?={re.escape(separator)}|$)|("(?:[^"]|"")*+")')
        rest = _escape_stray_quotes(lines[first:], width) if separator == "\t" else lines[first:]
        tidy = (padding.sub(r"\1\2", line) if '" ' in line else line for line in rest)
        reader = csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True)
        for cells in reader:
            spanned = lines[number - 1 : first + reader.line_num]
            if len(spanned) > 1 and width > 2 and _are_rows(spanned, cells, separator, width):
                raise csv.Error
            yield number, [cell.strip() for cell in cells]
            number = first + reader.line_num + 1
    except csv.Error:
        raise ScorenormError(
            f"{path}, line {number}: a quote opens a cell and does not close it. Put quotes round "
            "the whole cell and double those inside it."
        ) from None


def _escape_stray_quotes(lines: list[str], width: int) -> Iterator[str]:
    """Tab-separated files, such as Common Voice's, often quote nothing: a `"` is then text."""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if '"' in line and width > 2 and line.count("\t") == width - 1:
            cells = line.rstrip("\r\n").split("\t")
            stray = [cell[:1] == '"' and not _QUOTED.fullmatch(cell) for cell in cells]
            # A last cell that is left open may really continue on the next line.
            if following and "\t" not in following and cells[-1].count('"') % 2:
                stray[-1] = False
            escaped = ('"' + cell.replace('"', '""') + '"' for cell in cells)
            line = "\t".join(e if s else c for c, e, s in zip(cells, escaped, stray, strict=True))
            line += "\n"
        yield line


def _are_rows(lines: list[str], cells: list[str], separator: str, width: int) -> bool:
    """Whether a record of several lines is really several rows, which two stray quotes joined."""
    if separator == "\t":
        return any("\t" in cell and "\n" in cell for cell in cells)
    return all(line.count(separator) >= width - 1 for line in lines if line.strip())
