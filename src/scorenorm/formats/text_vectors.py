"""Reads vectors from CSV or plain text: one per line, with or without an id and a header."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.errors import ScorenormError
from scorenorm.formats.cells import NUMBER, column_type, counts_rows
from scorenorm.formats.header import NAMES_AUDIO, describes
from scorenorm.formats.rows import cells_of, is_comment, separator_of
from scorenorm.formats.table import numbered_lines

_SAMPLE_LINES = 100
_MAX_COLUMNS = 100_000
_BRACKETED = re.compile(r'(?<![^\s,;])"?\[\[?([^\[\]]*)\]\]?"?(?=[ \t]*([,;\t]|$))')


def read_text_vectors(path: Path) -> tuple[list[str] | None, Matrix]:
    lines = _records(path)
    if not (top := list(islice(lines, _SAMPLE_LINES))):
        return [], np.empty((0, 0), np.float32)
    before, listed, after = _list_in(top[-1][1])
    separator = separator_of([before + "0.5" * bool(listed) + after], values=_MAX_COLUMNS)
    sample = [_cells(line, separator) for _, line in top]
    header = sample.pop(0) if len(sample) > 1 and _is_header(sample[0]) else []
    if (width := len(sample[0])) > _MAX_COLUMNS:
        raise ScorenormError(f"{path}: a line has {width:,} values. Give one vector per line.")
    if listed:
        start = len(cells_of(before, separator))
        dimensions = range(start, start + len(listed))
        headings = header[:start] + [""] * len(listed) + header[start + 1 :]
    else:
        columns = [[row[i] for row in sample if i < len(row)] for i in range(width)]
        headings = header if len(header) == width else []
        dimensions = _dimensions(columns, headings, path)
    others = [i for i in range(width) if i not in dimensions]
    ids: dict[int, list[str]] = {column: [] for column in others}
    rows = []
    for number, line in chain(top[bool(header) :], lines):
        if not (cells := _cells(line, separator)):
            continue
        numbers = cells[dimensions.start : dimensions.stop]
        try:
            if (
                len(cells) > width
                or len(numbers) < len(dimensions)
                or ((listed or separator is None) and len(cells) < width)
            ):
                raise ValueError(f"expected {width} columns, but found {len(cells)}")
            if separator != "," and "," in line:
                numbers = [cell.replace(",", ".") for cell in numbers]
            rows.append(np.array(numbers, np.float32))
        except ValueError as error:
            raise ScorenormError(
                f"{path}, line {number}: {str(error)[:100]}. Write an id and then its numbers."
            ) from None
        for column, names in ids.items():
            names.append(cells[column] if column < len(cells) else "")
    # Other columns, such as the speaker, repeat their values. Row numbers are the last resort.
    named = {i for i, heading in enumerate(headings) if NAMES_AUDIO.search(heading)}

    def rank(column: int) -> tuple[bool, ...]:
        names = ids[column]
        repeats, kind = len(set(names)) < len(names), column_type(names[:_SAMPLE_LINES])
        return repeats, counts_rows(names), column not in named, kind != "text"

    return ids[min(ids, key=rank)] if ids else None, np.stack(rows)


def _records(path: Path) -> Iterator[tuple[int, str]]:
    """Each line, joined to the next ones while a `[` is open: numpy wraps a long array."""
    lines = numbered_lines(path, strip="\n")
    for number, line in lines:
        if is_comment(line) or (line.lstrip().startswith("#") and not re.search(r"\d[.,]\d", line)):
            continue
        parts = [line]
        if line.count("[") > line.count("]"):
            for _, part in islice(lines, _MAX_COLUMNS):
                parts.append(part)
                if "]" in part:
                    break
        yield number, " ".join(parts)


def _list_in(line: str) -> tuple[str, list[str], str]:
    """The numbers of a vector that fills one cell, as "[0.1, 0.2]" does, and the text around."""
    if "[" in line and (found := _BRACKETED.search(line)):
        numbers = re.findall(r"[^\s,]+", found[1])
        return line[: found.start()], numbers, line[found.end() :]
    # Without brackets, the last cell's numbers have another separator than the cells have.
    for mark in "\t;,":
        if mark in line:
            before, _, cell = line.rpartition(mark)
            numbers = re.findall(r'[^\s,"]+', cell)
            if len(numbers) > 1 and "." in numbers[0] and all(map(NUMBER.fullmatch, numbers[:2])):
                return before + mark, numbers, ""
            break
    return line, [], ""


def _cells(line: str, separator: str | None) -> list[str]:
    before, listed, after = _list_in(line)
    return cells_of(before, separator) + listed + cells_of(after, separator)[bool(separator) :]


def _is_header(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    # pandas numbers unnamed columns, and starts again after a column of ids that was joined on.
    return not numbers or (len(numbers) > 1 and (counts_rows(numbers) or _restarts(numbers)))


def _restarts(numbers: list[str]) -> bool:
    return len(numbers) > 2 and numbers[0] == "0" and counts_rows(numbers[1:])


def _dimensions(columns: list[list[str]], header: list[str], path: Path) -> range:
    """The columns that hold the vector. Ids, labels and the like may come before or after them."""
    types = list(map(column_type, columns))
    numeric = [i for i, found in enumerate(types) if found in ("real", "integer", "binary")]
    numeric = [i for i in numeric if not (header and describes(header[i]))]
    stems = [re.sub(r"\d+", "0", heading) for heading in header]
    stem, count = Counter(stems).most_common(1)[0] if stems else ("", 0)
    whole = [all(cell.isdigit() for cell in column) and {*column} != {"0"} for column in columns]
    has_id = "real" in types and whole[0]
    if count > 1:  # such as v0, v1, v2...
        # `0,1,2` says nothing: pandas numbers a column of ids too.
        chosen = [
            i for i in numeric if stems[i] == stem and not (i == 0 and stem == "0" and has_id)
        ]
    elif "real" in types:
        chosen = [i for i in numeric if not whole[i]]
    elif numeric and numeric[0] == 0:
        raise ScorenormError(
            f"{path}: all numbers are whole, so the first column may be an id or a dimension. "
            "Add a header such as `id,v0,v1`, or `v0,v1,v2`."
        )
    else:
        chosen = numeric
    if not chosen:
        raise ScorenormError(
            f"{path}: it holds no vectors. Give an .ark, .scp, .npz or .npy file, or lines of an "
            "id and its numbers."
        )
    return range(chosen[0], chosen[-1] + 1)
