"""Writes scores in the layouts that evaluations ask for."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Vector
from scorenorm.formats.header import plain, role_named
from scorenorm.formats.rows import written_ids

NIST_HEADER = ("modelid", "segmentid", "side")
LINES_AT_ONCE = 1024


class ListLayout(NamedTuple):
    """What NIST's output has to repeat of the trial list."""

    header: Sequence[str] = NIST_HEADER
    has_sides: bool = False  # and so a test's id may end in `:b`

    @classmethod
    def of(cls, header: Sequence[str], has_sides: bool) -> "ListLayout":
        """NIST's own headings are kept, since they vary by year and some years have no side."""
        roles = [role for role in map(role_named, header) if role in ("model", "test", "side")]
        count = len(roles)
        is_nists = roles[:2] == ["model", "test"] and plain(header[0]) == NIST_HEADER[0]
        keep = is_nists and list(map(role_named, header[:count])) == roles
        return cls(header[:count] if keep else NIST_HEADER, has_sides)


class Column(NamedTuple):
    format: str  # of one cell, as "%.6f"
    values: NDArray[Any]
    rows: Indices | None = None  # each line's place in `values`, unless it has a value per line


def text_column(texts: Sequence[str], rows: Indices) -> Column:
    return Column("%s", np.array(texts, dtype=object), rows)


def label_column(labels: Indices) -> Column:
    return text_column(["nontarget", "target", "misidentified"], labels)  # the last is label -1


def lines_of(gap: str, columns: Sequence[Column]) -> Iterator[str]:
    """Blocks of lines. Formatting a whole block at once is several times faster."""
    line = gap.join(each.format for each in columns) + "\n"
    count = len(columns[0].values if columns[0].rows is None else columns[0].rows)
    for start in range(0, count, LINES_AT_ONCE):
        part = slice(start, stop := min(start + LINES_AT_ONCE, count))
        cells: list[object] = [None] * (len(columns) * (stop - start))
        for place, (_, values, rows) in enumerate(columns):
            own = values[part] if rows is None else values.take(rows[part])
            cells[place :: len(columns)] = own.tolist()
        yield line * (stop - start) % tuple(cells)


def formatted_scores(
    kind: str,
    model_ids: list[str],
    test_ids: list[str],
    pairs: tuple[Indices, Indices],
    scores: Vector,
    layout: ListLayout,
) -> Iterator[str]:
    """Blocks of lines. `kind` is kaldi, nist or voxsrc."""
    gap, models, tests = written_ids(model_ids, test_ids)
    if kind == "nist":
        gap = "\t"
        yield gap.join([*layout.header, "LLR"]) + "\n"
        if len(layout.header) == len(NIST_HEADER):
            tests = [_with_side(test, layout.has_sides) for test in tests]
    ids = [text_column(names, rows) for names, rows in zip((models, tests), pairs, strict=True)]
    score = Column("%.9g", scores)
    yield from lines_of(gap, [score, *ids] if kind == "voxsrc" else [*ids, score])


def _with_side(test: str, has_sides: bool) -> str:
    segment, _, side = test.rpartition(":")
    return f"{segment}\t{side}" if has_sides and segment and len(side) == 1 else f"{test}\ta"
