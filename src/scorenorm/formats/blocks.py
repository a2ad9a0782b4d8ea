"""Splits lists of millions of lines into columns, one block of lines at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from scorenorm.errors import ScorenormError
from scorenorm.formats.columns import Reading
from scorenorm.formats.rows import RowTest, rows_of

BLOCK_CHARACTERS = 1 << 16  # small enough for a block's cells to stay in the CPU cache
LONGEST_LINE = 100_000
_LINE_END = "\0"


class TextBlock(NamedTuple):
    lines: Sequence[int]
    columns: list[list[str]]
    unterminated: bool  # the last row has no line break, so it may be cut off


def text_blocks(file: TextIO, name: str) -> Iterator[str]:
    """Yield the text in blocks that end at a line break."""
    while text := file.read(BLOCK_CHARACTERS):
        rest = file.readline(LONGEST_LINE)
        if len(rest) == LONGEST_LINE:
            raise ScorenormError(
                f"{name}: a line has over {LONGEST_LINE:,} characters. Give one trial per line."
            )
        yield text + rest


def split_block(text: str, first: int, reading: Reading, name: str, is_row: RowTest) -> TextBlock:
    """The columns of the rows in `text`, which starts at line `first`."""
    separator, width, needed = reading.separator, reading.width, reading.roles.values()
    if _LINE_END in text:
        number = first + text.count("\n", 0, text.index(_LINE_END))
        raise ScorenormError(
            f"{name}, line {number}: zero bytes, as a crashed program leaves. Write the file again."
        )
    if columns := _regular_columns(text, separator, width):
        return TextBlock(range(first, first + len(columns[0])), columns, False)
    numbers, rows, lines = [], [], text.split("\n")
    for number, cells in rows_of(lines, separator, name, first=first, width=width, is_row=is_row):
        # Only a separator can leave a cell empty, which is harmless where it is not needed.
        if len(cells) > width or len(cells) <= (max(needed) if separator else width - 1):
            raise ScorenormError(
                f"{name}, line {number}: expected {width} columns, but found {len(cells)} in "
                f"{lines[number - first][:100]!r}. If the file is cut off, write it again; else "
                "correct the line, or start it with # and a space to make it a comment."
            )
        if not all(cells[column] for column in needed):
            raise ScorenormError(
                f"{name}, line {number}: a value is missing in {lines[number - first][:100]!r}. "
                "Fill it in."
            )
        numbers.append(number)
        rows.append(cells + [""] * (width - len(cells)))
    unterminated = numbers[-1:] == [first + len(lines) - 1]
    return TextBlock(numbers, [list(column) for column in zip(*rows, strict=True)], unterminated)


def _regular_columns(text: str, separator: str | None, width: int) -> list[list[str]] | None:
    """The fast path: one `split` of the whole block, if every line has `width` unquoted cells."""
    if '"' in text or "#" in text or not text.endswith("\n"):
        return None
    count = text.count("\n")
    if separator:
        if text.count(separator) != count * (width - 1) or " " in text:
            return None
        text = text.replace(separator, " ")
        if not text.replace("\n", " ").isprintable():  # a cell's own tab would split it
            return None
    cells = text.replace("\n", f" {_LINE_END} ").split()
    if len(cells) != count * (width + 1) or cells[width :: width + 1].count(_LINE_END) != count:
        return None
    return [cells[column :: width + 1] for column in range(width)]
