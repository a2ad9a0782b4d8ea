"""The tokeniser of every list and table: its separator, header, comments, quotes and cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.formats.cells import column_type

SEPARATORS = ("\t", ";", ",", "|", None)  # None is any white space
WORDS = "words"  # a separator too: any run of white space, commas and semicolons
TITLE_LINES = 30
_INSIDE_QUOTES = r'[^"]*+(?:""[^"]*+)*+'
_COMMENT = re.compile(r"\s*#+(\s|$)")

Row = tuple[int, list[str]]  # the number of its first line, and its cells
RowTest = Callable[[list[str]], bool]


class Header(NamedTuple):
    line: int
    separator: str | None
    cells: list[str]
    commented: bool


def cells_of(line: str, separator: str | None) -> list[str]:
    """Split a line, dropping empty cells at its end. A quote that encloses no cell is text."""
    if '"' in line or separator == WORDS:
        found = _cell_pattern(separator).findall(line.rstrip("\n"))
        cells = [(quoted.replace('""', '"') or bare).strip() for quoted, bare in found]
    elif separator:
        cells = [cell.strip() for cell in line.split(separator)]
    else:
        return line.split()
    while cells and not cells[-1]:
        cells.pop()
    return cells


@cache
def _cell_pattern(separator: str | None) -> re.Pattern[str]:
    if separator and separator != WORDS:
        mark = re.escape(separator)
        return re.compile(rf'(?: *"({_INSIDE_QUOTES})" *|([^{mark}]*))(?:{mark}|\Z)')
    letter = r"[^\s,;]" if separator else r"\S"
    return re.compile(rf'"({_INSIDE_QUOTES})"(?!{letter})|({letter}+)')


def is_comment(line: str) -> bool:
    """`# text` is always a comment, but `#text` may be a row whose id starts with `#`."""
    return bool(_COMMENT.match(line))


def rows_of(
    lines: Sequence[str],
    separator: str | None,
    name: str,
    *,
    first: int = 1,
    width: int = 0,
    is_row: RowTest = lambda cells: len(cells) > 1,
) -> Iterator[Row]:
    """The rows that are not blank or comments. `is_row` decides for those like `#text`.

    `first` is the number of the first line. In a table of known `width`, a quoted cell may go on
    over several lines.
    """
    end = 0
    for start, line in enumerate(lines):
        hashed = "#" in line and line.lstrip().startswith("#")
        if start < end or (hashed and is_comment(line)):
            continue
        if separator and width and line.count('"') % 2:
            end = _end_of_quote(lines, start, separator, width)
            if not end and separator != "\t":  # Common Voice's tables quote nothing
                raise ScorenormError(
                    f"{name}, line {first + start}: a quote opens a cell and does not close it. "
                    "Put quotes round the whole cell and double those inside it."
                )
            line = "\n".join(part.rstrip("\n") for part in lines[start:end]) or line
        cells = cells_of(line, separator)
        if cells and (not hashed or is_row(cells)):
            yield first + start, cells


def _end_of_quote(lines: Sequence[str], start: int, separator: str, width: int) -> int:
    """The index after the row that begins at `start`; 0 if its quote is never closed."""
    cells = _cell_pattern(separator).finditer(lines[start])
    opening = re.compile(rf' *"{_INSIDE_QUOTES}\Z')
    if not any(opening.match(lines[start], cell.start()) for cell in cells):
        return start + 1
    # Two stray quotes would join the whole rows between them.
    fewest = 1 if separator == "\t" else width - 1
    if width > 2 and all(line.count(separator) >= fewest for line in lines[start : start + 2]):
        return 0
    return next((i + 1 for i in range(start + 1, len(lines)) if lines[i].count('"') % 2), 0)


def usual_width(rows: Iterable[list[str]]) -> int:
    counts = Counter(len(row) for row in rows if row)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def separator_of(lines: Sequence[str], *, values: int) -> str | None:
    """Ids may hold spaces or commas, so prefer one that isolates up to `values` values."""
    sample = [line for line in lines if line.strip() and not is_comment(line)][:200]

    def rank(separator: str | None) -> tuple[int, int]:
        rows = [cells_of(line, separator) for line in sample]
        width = usual_width(rows)
        columns = zip(*(row for row in rows if len(row) == width > 1), strict=True)
        apart = min(values, sum(column_type(cells) not in ("text", "side") for cells in columns))
        return apart, min(width, 3 if apart else 2)

    return max(SEPARATORS, key=rank)


def find_header(
    lines: Sequence[str],
    rate: Callable[[Header], int | None],
    separators: Sequence[str | None] = SEPARATORS,
) -> Header | None:
    """The first of the top lines that `rate` puts highest, and above 0. Titles may come before it.

    `rate` gives None for a row of data, below which there is no header.
    """
    best, highest = None, 0
    filled = (pair for pair in enumerate(lines, 1) if pair[1].strip(' \t\n,;"'))
    for _, (number, line) in zip(range(TITLE_LINES), filled, strict=False):
        if declared := re.fullmatch(r'"?sep=(.)"?\W*', line, re.IGNORECASE):  # as Excel writes
            separators = [declared[1]]
        for separator in separators:
            cells = cells_of(line.lstrip("# "), separator)
            if (
                rating := rate(header := Header(number, separator, cells, is_comment(line)))
            ) is None:
                return best
            if rating > highest:
                best, highest = header, rating
    return best


def written_ids(models: list[str], tests: list[str]) -> tuple[str, list[str], list[str]]:
    """A separator, and the ids as cells, such that a list of them is read back as it was meant."""
    text = "".join([*models, *tests])
    gap = "\t" if re.search(r"[\s,;|]", text) else " "
    if not re.search(r'[#"\t]', text):
        return gap, models, tests
    names = {*models, *tests}

    def cell(name: str) -> str:
        commented_out = name[:1] == "#" and (is_comment(name) or name.lstrip("#") in names)
        needs_quotes = commented_out or name[:1] == '"' or "\t" in name
        return '"' + name.replace('"', '""') + '"' if needs_quotes else name

    return gap, list(map(cell, models)), list(map(cell, tests))
