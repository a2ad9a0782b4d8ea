"""Writes scores in the layouts that evaluations ask for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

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
    cells = ["%s", "%s"]
    cells.insert(place := 0 if kind == "voxsrc" else 2, "%.9g")
    line, ids = gap.join(cells) + "\n", [np.array(each, dtype=object) for each in (models, tests)]
    for start in range(0, len(scores), LINES_AT_ONCE):
        part = slice(start, start + LINES_AT_ONCE)
        columns = [names.take(rows[part]) for names, rows in zip(ids, pairs, strict=True)]
        columns.insert(place, scores[part])
        values: list[object] = [None] * (3 * len(columns[0]))
        for column, each in enumerate(columns):
            values[column::3] = each.tolist()
        yield line * len(columns[0]) % tuple(values)


def _with_side(test: str, has_sides: bool) -> str:
    segment, _, side = test.rpartition(":")
    return f"{segment}\t{side}" if has_sides and segment and len(side) == 1 else f"{test}\ta"
