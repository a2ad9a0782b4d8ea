"""Cohort statistics for every decision, from a few rows of side scores at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.norms.moments import leading_moments, top_members
from scorenorm.progress import progress

BLOCK = 2**22  # scores asked for at once: enough rows for a matrix product to reach full speed
LEAST_ROWS = 128
PIECE = 2**16  # scores reduced at once, which stay in the processor's cache
HELD_MOMENTS = 2**24  # means that are held at once, over cohort sizes; and as many deviations
HELD_RANKS = 2**27  # bytes of chosen members that are held at once


@dataclass(frozen=True)
class Side:
    """The models' or the tests' scores against the cohort."""

    scores: Callable[[Indices], Matrix]  # rows -> (rows, members)
    members: int
    rows: Indices  # those that some decision uses
    at: Indices  # each decision's place in `rows`

    @classmethod
    def of(cls, scores: Callable[[Indices], Matrix], members: int, rows: Indices) -> "Side":
        """`rows` holds each decision's row."""
        used = np.bincount(rows) > 0
        return cls(scores, members, np.flatnonzero(used), (np.cumsum(used) - 1)[rows])

    def pieces(self, width: int | None = None) -> Iterator[tuple[slice, Matrix]]:
        """The scores of all `rows`, in order, each piece with its place among them.

        `width` is how many of a row's scores the caller works on, if not all.
        """
        step = max(LEAST_ROWS, BLOCK // self.members)
        for rows in progress(spans(len(self.rows), step), "cohort scores"):
            block = self.scores(self.rows[rows])
            for piece in spans(len(block), PIECE // (width or self.members)):
                yield slice(rows.start + piece.start, rows.start + piece.stop), block[piece]

    def reduce(self, statistic: Callable[[Matrix], Matrix], width: int | None = None) -> Matrix:
        """A statistic of each of `rows`, which run along the last axis of its result."""
        result = None
        for place, piece in self.pieces(width):
            values = statistic(piece)
            if result is None:
                result = np.empty((*values.shape[:-1], len(self.rows)))
            result[..., place] = values
        assert result is not None, "a protocol has at least one decision"
        return result


def spans(count: int, step: int) -> list[slice]:
    step = max(1, step)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def batches(sizes: int, rows: int) -> list[slice]:
    """Groups of cohort sizes whose moments over `rows` rows fit in memory together."""
    return spans(sizes, HELD_MOMENTS // rows)


def recomputed_scores(*, decisions: int, rows: int, members: int, size: int) -> int:
    """An upper bound on the cohort scores that `crossed_moments` computes more than once."""
    return (min(decisions, rows * len(_held_spans(rows, members, size))) - rows) * members


def _held_spans(rows: int, members: int, size: int) -> list[slice]:
    return spans(rows, HELD_RANKS // (size * np.min_scalar_type(members).itemsize))


def crossed_moments(scored: Side, *, by: Side, sizes: Sequence[int]) -> Matrix:
    """For each decision, the moments of S[top(B)], as (2, sizes, decisions).

    The top members of as many rows of `by` as fit in memory are kept, while the rows of `scored`
    in their trials are computed. At worst a row is computed once per decision.
    """
    result = np.empty((2, len(sizes), len(by.at)))
    size, member = sizes[-1], np.min_scalar_type(by.members)
    for held in progress(_held_spans(len(by.rows), by.members, size), "cohorts"):
        chosen = np.empty((held.stop - held.start, size), dtype=member)
        for place, piece in Side.of(by.scores, by.members, by.rows[held]).pieces():
            chosen[place] = top_members(piece, size)
        decisions = np.flatnonzero((by.at >= held.start) & (by.at < held.stop))
        decisions = decisions[np.argsort(scored.at[decisions], kind="stable")]
        met = Side.of(scored.scores, scored.members, scored.rows[scored.at[decisions]])
        for place, piece in met.pieces(size):
            first, last = np.searchsorted(met.at, [place.start, place.stop])
            rows, here = met.at[first:last] - place.start, decisions[first:last]
            for span in spans(len(here), PIECE // size):
                cells = chosen[by.at[here[span]] - held.start] + rows[span, None] * by.members
                result[..., here[span]] = leading_moments(piece.take(cells), sizes)
    return result
