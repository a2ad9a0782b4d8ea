"""Reads vectors from CSV or plain text: one per line, with or without an id and a header."""

import re
from collections import Counter
from itertools import chain, islice
from pathlib import Path

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.errors import ScorenormError
from scorenorm.formats.cells import NUMBER, column_type, counts_rows
from scorenorm.formats.rows import cells_of, is_comment
from scorenorm.formats.table import numbered_lines

_SAMPLE_LINES = 100
_MAX_COLUMNS = 100_000


def read_text_vectors(path: Path) -> tuple[list[str] | None, Matrix]:
    lines = ((n, line) for n, line in numbered_lines(path, strip="\n") if not is_comment(line))
    if not (top := list(islice(lines, _SAMPLE_LINES))):
        return [], np.empty((0, 0), np.float32)
    separator = _separator(top[-1][1].partition("[")[0])
    sample = [_cells(line, separator) for _, line in top]
    header = sample.pop(0) if len(sample) > 1 and _is_header(sample[0]) else []
    if (width := len(sample[0])) > _MAX_COLUMNS:
        raise ScorenormError(f"{path}: a line has {width:,} values. Give one vector per line.")
    columns = [[row[i] for row in sample if i < len(row)] for i in range(width)]
    dimensions = _dimensions(columns, header if len(header) == width else [], path)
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
                or (separator is None and len(cells) < width)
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
    unique = [names for names in ids.values() if len(set(names)) == len(names)]
    unique.sort(
        key=lambda names: (counts_rows(names), column_type(names[:_SAMPLE_LINES]) != "text")
    )
    return next(chain(unique, ids.values()), None), np.stack(rows)


def _separator(line: str) -> str | None:
    """The most frequent one. A comma marks decimals if another is about as frequent."""
    counts = {mark: len(re.findall(f"[^,]{mark}", line)) for mark in "\t; ,"}
    best = max(counts, key=lambda mark: (counts[mark] - (mark == ","), counts[mark] > 0))
    return best if counts[best] and best != " " else None


def _cells(line: str, separator: str | None) -> list[str]:
    """pandas writes a list in one cell, as "[0.1, 0.2]"."""
    before, bracket, inside = line.partition("[")
    if not bracket or not inside.rstrip('" ').endswith("]"):
        return cells_of(line, separator)
    return cells_of(before.rstrip('"'), separator) + re.findall(r'[^\s,\]"]+', inside)


def _is_header(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    return not numbers or (len(numbers) > 1 and counts_rows(numbers))


def _dimensions(columns: list[list[str]], header: list[str], path: Path) -> range:
    """The columns that hold the vector. Ids, labels and the like may come before or after them."""
    types = list(map(column_type, columns))
    numeric = [i for i, found in enumerate(types) if found in ("real", "integer", "binary")]
    stems = [re.sub(r"\d+", "0", heading) for heading in header]
    stem, count = Counter(stems).most_common(1)[0] if stems else ("", 0)
    if count > 1:  # such as v0, v1, v2...
        chosen = [i for i in numeric if stems[i] == stem]
    elif "real" in types:
        whole = [
            all(cell.isdigit() for cell in column) and {*column} != {"0"} for column in columns
        ]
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
