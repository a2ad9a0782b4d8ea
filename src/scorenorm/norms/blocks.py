"""Cohort statistics for every decision, from a few rows of side scores at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.norms import ranking
from scorenorm.norms.moments import moments_by
from scorenorm.norms.ranking import KeptRanks, Ranker, member_type, spans
from scorenorm.progress import progress

BLOCK = 2**23 - 2**10  # scores asked for at once: as many as the allocator reuses memory for
LEAST_ROWS = 128
HELD_MOMENTS = 2**24  # means that are held at once, over cohort sizes; and as many deviations
LEAST_HELD, MOST_HELD = 2**27, 2**29 + 2**27  # bytes of ranks that are held at once


@dataclass(frozen=True)
class CohortRows:
    """The rows of cohort scores that some decisions use: their models', or their tests'."""

    scores: Callable[[Indices], Matrix]  # rows -> (rows, members)
    members: int
    rows: Indices  # those that some decision uses
    at: Indices  # each decision's place in `rows`

    @classmethod
    def of(cls, scores: Callable[[Indices], Matrix], members: int, rows: Indices) -> "CohortRows":
        """`rows` holds each decision's row."""
        if len(rows) == 1:  # a service's call, which should not pay for the size of the watchlist
            return cls(scores, members, rows, np.zeros(1, np.intp))
        used = np.bincount(rows) > 0
        return cls(scores, members, np.flatnonzero(used), (np.cumsum(used) - 1)[rows])

    def blocks(self) -> Iterator[tuple[slice, Matrix]]:
        """The scores of all `rows`, in order, each block with its place among them."""
        step = max(LEAST_ROWS, BLOCK // self.members)
        for place in progress(spans(len(self.rows), step), "cohort scores"):
            yield place, self.scores(self.rows[place])

    def pieces(self) -> Iterator[tuple[slice, Matrix]]:
        """The same in parts that stay in the processor's cache."""
        for rows, block in self.blocks():
            for piece in spans(len(block), ranking.PIECE // self.members):
                yield slice(rows.start + piece.start, rows.start + piece.stop), block[piece]

    def reduce(self, statistic: Callable[[Matrix], Matrix]) -> Matrix:
        """A statistic of each of `rows`, which run along the last axis of its result."""
        return np.concatenate([statistic(piece) for _, piece in self.pieces()], axis=-1)

    def ranker(self, sizes: Sequence[int]) -> Ranker:
        return Ranker.suited(sizes, work=len(self.rows) * self.members + len(self.at) * sizes[-1])

    def top_moments(self, sizes: Sequence[int]) -> Matrix:
        """Of the K highest scores of each of `rows`, as (2, sizes, rows)."""
        # NumPy finds a row's highest scores as quickly, so only the work on those counts.
        ranker = Ranker.suited(sizes, work=len(self.rows) * sizes[-1] // 2)
        result = np.empty((2, len(sizes), len(self.rows)))
        for place, block in self.blocks():
            result[..., place] = ranker.top_moments(block)
        return result


def batches(sizes: int, rows: int) -> list[slice]:
    """Groups of cohort sizes whose moments over `rows` rows fit in memory together."""
    return spans(sizes, HELD_MOMENTS // rows)


def room(*, members: int, decisions: int) -> int:
    """The bytes that a job can spare for ranks. Its other arrays grow with both counts."""
    return max(LEAST_HELD, MOST_HELD - 2048 * members - 48 * decisions)


def recomputed_scores(*, decisions: int, rows: int, members: int, size: int) -> int:
    """An upper bound on the cohort scores that `crossed_moments` computes more than once."""
    passes = len(_held_spans(rows, members, size * member_type(members).itemsize, decisions))
    return (min(decisions, rows * passes) - rows) * members


def _held_spans(rows: int, members: int, row_bytes: int, decisions: int) -> list[slice]:
    passes = len(spans(rows, room(members=members, decisions=decisions) // row_bytes))
    return spans(rows, -(-rows // passes))


def moments_by_size(scored: CohortRows, *, by: CohortRows, sizes: list[int]) -> Iterator[Matrix]:
    """For each size in turn, every decision's moments of S[top(B)], as (2, decisions)."""
    if len(scored.at) == len(sizes) == 1:  # a service's call needs no blocks
        yield moments_by(scored.scores(scored.rows), by.scores(by.rows), sizes[0])
        return
    for span in batches(len(sizes), len(scored.at)):
        result = np.empty((len(scored.at), len(sizes[span]), 2))
        for decisions, moments in crossed_moments(scored, by=by, sizes=sizes[span]):
            result[decisions] = moments.T
        for column in range(result.shape[1]):
            yield result[:, column].T.copy()
        del result  # before the next batch is made


def crossed_moments(
    scored: CohortRows,
    *,
    by: CohortRows,
    sizes: Sequence[int],
    rank: Callable[[slice, Matrix], Indices] | None = None,
) -> Iterator[tuple[Indices, Matrix]]:
    """Some decisions at a time, with their moments of S[top(B)] as (2, sizes, decisions).

    The ranks of as many rows of `by` as fit in memory are kept, while the rows of `scored` in
    their trials are computed. At worst a row is computed once per decision.

    A caller that needs the ranks too makes them itself: `rank` gets each block of `by` once, with
    its place. Then `by` may have more entries, after those of the decisions.
    """
    ranker, by_at = by.ranker(sizes), by.at[: len(scored.at)]
    kept = KeptRanks(ranker, by.members)
    held_spans = _held_spans(len(by.rows), by.members, kept.row_bytes, len(by_at))
    kept.make_room(held_spans[0].stop)
    for held in progress(held_spans, "cohorts"):
        for place, block in CohortRows.of(by.scores, by.members, by.rows[held]).blocks():
            among_all = slice(held.start + place.start, held.start + place.stop)
            kept.keep(place, rank(among_all, block) if rank else ranker.ranks(block))
        decisions = np.flatnonzero((by_at >= held.start) & (by_at < held.stop))
        decisions = decisions[np.argsort(scored.at[decisions], kind="stable")]
        met = CohortRows.of(scored.scores, scored.members, scored.rows[scored.at[decisions]])
        for place, block in met.blocks():
            first, last = np.searchsorted(met.at, [place.start, place.stop])
            for span in spans(last - first, ranking.PIECE // len(sizes)):
                rows, here = met.at[first:last][span] - place.start, decisions[first:last][span]
                yield here, kept.moments(block, rows, by_at[here] - held.start)
