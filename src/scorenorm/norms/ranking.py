"""Choose each row's highest members, and take statistics over them at all cohort sizes."""

from bisect import bisect
from collections.abc import Callable, Sequence

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.norms.moments import leading_moments, top_members, top_moments

PIECE = 2**16  # scores that NumPy reduces at once, which stay in the processor's cache
WORTH_COMPILING = 2**27  # scores to go through, below which loading numba costs more than it saves
LISTED_SHARE = 12  # up to this part of the cohort, looking members up beats going through all
LEVELS = 15  # sizes that half a byte can tell apart


def spans(count: int, step: int) -> list[slice]:
    step = max(1, step)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


class Ranker:
    """`sizes` rise. Moments are (2, sizes, rows): the means, then the deviations."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes = sizes

    @staticmethod
    def suited(sizes: Sequence[int], *, work: int) -> "Ranker":
        """The faster kind, given the number of scores that it will go through."""
        return (CompiledRanker if work >= WORTH_COMPILING else Ranker)(sizes)

    def ranks(self, block: Matrix) -> Indices:
        """Member indices per row, ordered so that the first K are the top K. Earlier wins ties."""
        pieces = spans(len(block), PIECE // block.shape[1])
        return np.concatenate([top_members(block[piece], self.sizes[-1]) for piece in pieces])

    def moments(self, block: Matrix, rows: Indices, ranks: Indices, by: Indices) -> Matrix:
        """Of each of the block's `rows`, over the members that the matching `ranks[by]` lead."""
        result = np.empty((2, len(self.sizes), len(rows)))
        for piece in spans(len(rows), PIECE // self.sizes[-1]):
            cells = ranks[by[piece], : self.sizes[-1]] + rows[piece, None] * block.shape[1]
            result[..., piece] = leading_moments(block.take(cells), self.sizes)
        return result

    def top_moments(self, block: Matrix) -> Matrix:
        """Of each row's own highest scores. May reorder them."""
        pieces = spans(len(block), PIECE // self.sizes[-1])
        return np.concatenate([top_moments(block[piece], self.sizes) for piece in pieces], axis=-1)

    def averager(self, vectors: Matrix) -> Callable[[Indices], Matrix]:
        """From ranks to the mean of the leading members' vectors, as (sizes, rows, dimensions)."""

        def means(ranks: Indices) -> Matrix:
            result = np.empty((len(self.sizes), len(ranks), vectors.shape[1]), vectors.dtype)
            sizes = np.array(self.sizes)
            for row, members in enumerate(ranks):
                sums = np.add.reduceat(vectors[members], [0, *sizes[:-1]], dtype=np.float64)
                result[:, row] = sums.cumsum(axis=0) / sizes[:, None]
            return result

        return means


class CompiledRanker(Ranker):
    """The same through numba, where the values are float32."""

    def __init__(self, sizes: Sequence[int]) -> None:
        from scorenorm.norms import kernels

        super().__init__(sizes)
        self._kernels, self._sizes = kernels, np.array(sizes)

    def ranks(self, block: Matrix) -> Indices:
        if block.dtype != np.float32:
            return super().ranks(block).astype(member_type(block.shape[1]))
        ranks = np.empty((len(block), self.sizes[-1]), member_type(block.shape[1]))
        self._kernels.rank(np.ascontiguousarray(block), self._sizes, ranks)
        return ranks

    def moments(self, block: Matrix, rows: Indices, ranks: Indices, by: Indices) -> Matrix:
        if block.dtype != np.float32:
            return super().moments(block, rows, ranks, by)
        result = np.empty((2, len(rows), len(self.sizes)))
        self._kernels.moments(np.ascontiguousarray(block), rows, ranks, by, self._sizes, result)
        return result.swapaxes(1, 2)

    def top_moments(self, block: Matrix) -> Matrix:
        if block.dtype != np.float32:
            return super().top_moments(block)
        moments = []
        for piece in spans(len(block), 4 * PIECE // block.shape[1]):  # still in the cache
            rows = np.arange(piece.stop - piece.start)
            moments.append(self.moments(block[piece], rows, self.ranks(block[piece]), rows))
        return np.concatenate(moments, axis=-1)

    def averager(self, vectors: Matrix) -> Callable[[Indices], Matrix]:
        if vectors.dtype != np.float32:
            return super().averager(vectors)
        (count, dimensions), width = vectors.shape, self._kernels.SLICE
        parts = spans(dimensions, width)
        # On a cache line's edge: a load across two lines takes twice as long.
        length = len(parts) * (count + 1) * width
        memory = np.zeros(length + 16, np.float32)
        slices = memory[-memory.ctypes.data % 64 // 4 :][:length].reshape(len(parts), -1, width)
        for own, part in zip(slices, parts, strict=True):
            own[:count, : part.stop - part.start] = vectors[:, part]

        def means(ranks: Indices) -> Matrix:
            result = np.empty((len(self.sizes), len(ranks), len(parts) * width), np.float32)
            self._kernels.means(slices, ranks, self._sizes, result)
            return result[..., :dimensions]

        return means


class KeptRanks:
    """The ranks of some rows, in little memory: what does not fit has to be scored again.

    A list of members takes two bytes for each. Where that is more, the large sizes take half a byte
    for each member of the cohort instead.
    """

    def __init__(self, ranker: Ranker, members: int) -> None:
        sizes = list(ranker.sizes)
        cut = max(bisect(sizes, members // LISTED_SHARE), len(sizes) - LEVELS, 1)
        if not isinstance(ranker, CompiledRanker) or 4 * (sizes[-1] - sizes[cut - 1]) <= members:
            cut = len(sizes)
        self._listed, self._large = type(ranker)(sizes[:cut]), np.array(sizes[cut:], np.intp)
        self._lists = np.empty((0, sizes[cut - 1]), member_type(members))
        self._levels = np.empty((0, (members + 1) // 2 * (cut < len(sizes))), np.uint8)
        self.row_bytes = self._lists.shape[1] * self._lists.itemsize + self._levels.shape[1]

    def make_room(self, rows: int) -> None:
        parts = self._lists, self._levels
        self._lists, self._levels = (np.empty((rows, p.shape[1]), p.dtype) for p in parts)

    def keep(self, place: slice, ranks: Indices) -> None:
        self._lists[place] = ranks[:, : self._lists.shape[1]]
        if len(self._large):
            from scorenorm.norms.kernels import pack_levels

            pack_levels(ranks, self._large, self._levels[place])

    def moments(self, block: Matrix, rows: Indices, by: Indices) -> Matrix:
        """As `Ranker.moments`."""
        listed = self._listed.moments(block, rows, self._lists, by)
        if not len(self._large):
            return listed
        from scorenorm.norms.kernels import level_moments

        large, origins = (
            np.empty((2, len(rows), len(self._large))),
            block[rows, self._lists[by, -1]],
        )
        level_moments(
            np.ascontiguousarray(block), rows, self._levels, by, self._large, origins, large
        )
        return np.concatenate([listed, large.swapaxes(1, 2)], axis=1)


def member_type(members: int) -> np.dtype[np.unsignedinteger]:
    return np.dtype(np.uint16 if members <= 2**16 else np.uint32)
