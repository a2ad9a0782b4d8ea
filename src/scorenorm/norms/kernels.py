"""Compiled loops over float32 cohort scores, for `ranking.CompiledRanker`.

They do without NumPy's sorts, whose AVX-512 code is several times slower on AMD's processors.
"""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.lanes import at_most, helper, kernel, load, maximum, minimum, store

SLICE = 32  # dimensions summed at once: that much of 6,000 members stays in the processor's cache
MASK = 64  # scores compared at once
STRETCH = 1536  # members that are summed for all levels while they are in the fastest cache
_reducer = njit(fastmath=True, error_model="numpy", no_cpython_wrapper=True, _nrt=False)


@helper
def _extremes(row: Vector, spare: Vector) -> tuple[float, float]:
    lowest = highest = row[0]
    if len(row) >= MASK:
        lows = highs = load(row, len(row) - MASK, MASK)
        for start in range(0, len(row) - MASK, MASK):
            scores = load(row, start, MASK)
            lows, highs = minimum(lows, scores), maximum(highs, scores)
        store(spare, 0, lows)
        store(spare, MASK, highs)
        row = spare
    for score in row:
        lowest, highest = min(lowest, score), max(highest, score)
    return lowest, highest


@_reducer
def _count_from(values: Vector, threshold: float) -> int:
    count = np.int32(0)
    for index in range(len(values)):
        count = np.int32(count + (values[index] >= threshold))
    return int(count)


@helper
def _threshold(row: Vector, size: int, low: float, high: float) -> float:
    """One that `size` scores reach, and not many more."""
    if 2 * size < len(row):
        for _ in range(12):
            middle = np.float32(0.5) * low + np.float32(0.5) * high
            count = _count_from(row, middle)
            low, high = (low, middle) if count < size else (middle, high)  # type: ignore[assignment]
            if size <= count <= size + size // 2 + 32:
                break
    return low


@helper
def _collect(row: Vector, threshold: float, members: Indices, scores: Vector) -> int:
    """List the members that reach the threshold, in their order, and count them."""
    count, whole = np.uint64(0), len(row) - len(row) % MASK
    for start in range(0, whole, MASK):
        reached = at_most(threshold, load(row, start, MASK))
        while reached:
            member = np.uint64(start + trailing_zeros(reached))
            members[count], scores[count] = member, row[member]
            count += np.uint64(1)
            reached &= reached - 1
    for last in range(whole, len(row)):
        members[count], scores[count] = last, row[last]
        count += np.uint64(row[last] >= threshold)
    return np.int64(count)  # type: ignore[return-value]


@helper
def _sort(members: Indices, row: Vector) -> None:
    """Shell's sort, best first. Most calls have a handful of members."""
    gap = 1
    while 9 * gap < len(members):
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, len(members)):
            member, place = members[end], end
            while place >= gap:
                other = members[place - gap]
                if row[other] > row[member] or (row[other] == row[member] and other < member):
                    break
                members[place] = other
                place -= gap
            members[place] = member
        gap //= 3


@kernel
def rank(block: Matrix, sizes: Indices, out: Indices) -> None:
    """Order each row's members so that its first K are its K highest, for each of the `sizes`.

    Candidates are dealt into bins of equal width, and only a bin that a size cuts is sorted.
    """
    total, size = block.shape[1], sizes[-1]
    members, order = np.empty(total, out.dtype), np.empty(total, out.dtype)
    scores, bins = np.empty(total, np.float32), np.empty(total, np.uint32)
    edges = np.empty(total // 4 + 3, np.uint32)
    everyone, spare = np.empty(total, out.dtype), np.empty(2 * MASK, np.float32)
    for member in range(total):
        everyone[member] = member
    for index in range(len(block)):
        row = block[index]
        lowest, highest = _extremes(row, spare)
        threshold = _threshold(row, size, lowest, highest)
        names, values = everyone, row
        if threshold > lowest:
            count = _collect(row, threshold, members, scores)
            names, values = members[:count], scores[:count]
        last = len(values) // 4
        top, scale = np.float32(highest), np.float32(last / (np.float64(highest) - threshold))
        for place in range(len(values)):
            depth = (top - values[place]) * scale
            bins[place] = np.int32(depth if depth < np.float32(last) else np.float32(last))
        edges[: last + 3] = 0
        for place in range(len(values)):
            edges[bins[place] + np.uint64(2)] += np.uint32(1)
        for each in range(2, last + 3):
            edges[each] += edges[each - 1]
        for place in range(len(values)):
            slot = bins[place] + np.uint64(1)
            order[edges[slot]] = names[place]
            edges[slot] += np.uint32(1)
        # Bin b now runs from edges[b] to edges[b + 1].
        current, done = 0, -1
        for cut in sizes:
            while edges[current + 1] < cut:
                current += 1
            if edges[current + 1] > cut and current != done:
                _sort(order[edges[current] : edges[current + 1]], row)
                done = current
        chosen = out[index]
        for place in range(size):
            chosen[place] = order[place]


@_reducer
def _sums(row: Vector, members: Indices, origin: float) -> tuple[float, float]:
    total = squares = 0.0
    for place in range(len(members)):
        offset = np.float64(row[members[place]]) - origin
        total += offset
        squares += offset * offset
    return total, squares


@kernel
def moments(
    block: Matrix, rows: Indices, ranks: Indices, by: Indices, sizes: Indices, out: Matrix
) -> None:
    """The mean and deviation of block[rows[i]] over the first K of ranks[by[i]], at out[:, i]."""
    for index in range(len(rows)):
        row, members = block[rows[index]], ranks[by[index]]
        origin, total, squares, start = np.float64(row[members[0]]), 0.0, 0.0, 0
        for column, size in enumerate(sizes):
            more, more_squares = _sums(row, members[start:size], origin)
            total, squares, start = total + more, squares + more_squares, size
            mean = total / size
            out[0, index, column] = origin + mean
            out[1, index, column] = np.sqrt(max(squares / size - mean * mean, 0.0))


@kernel
def pack_levels(ranks: Indices, sizes: Indices, out: Indices) -> None:
    """Give each member its level, the index of the first size that includes it, in half a byte."""
    half = out.shape[1]
    levels = np.empty(2 * half, np.uint8)
    for index in range(len(ranks)):
        levels[:], start = len(sizes), 0
        for level, size in enumerate(sizes):
            for member in ranks[index][start:size]:
                levels[member] = level
            start = size
        low, high, packed = levels[:half], levels[half:], out[index]
        for place in range(half):
            packed[place] = low[place] | high[place] << 4


@_reducer
def _sums_up_to(offsets: Vector, levels: Vector, level: float) -> tuple[float, float]:
    zero = total = squares = offsets.dtype.type(0)
    for member in range(len(offsets)):
        offset = offsets[member]
        offset = offset if levels[member] <= level else zero
        total += offset
        squares += offset * offset
    return float(total), float(squares)


@kernel
def level_moments(
    block: Matrix,
    rows: Indices,
    packed: Indices,
    by: Indices,
    sizes: Indices,
    origins: Vector,
    out: Matrix,
) -> None:
    """As `moments`, from `pack_levels`. Each of `origins` is the score of a chosen member."""
    half, sums = packed.shape[1], np.empty((len(sizes), 2))
    levels, offsets = np.empty(STRETCH, np.float32), np.empty(STRETCH, block.dtype)
    for index in range(len(rows)):
        origin, sums[:] = origins[index], 0
        for part in range(2):
            row, shift = block[rows[index]][part * half : (part + 1) * half], np.int32(4 * part)
            for start in range(0, len(row), STRETCH):
                scores, pairs = row[start : start + STRETCH], packed[by[index]][start:]
                for place in range(len(scores)):
                    levels[place] = np.int32(np.int32(np.int32(pairs[place]) >> shift) & 15)
                    offsets[place] = scores[place] - origin
                for level in range(len(sizes)):
                    total, squares = _sums_up_to(offsets[: len(scores)], levels, np.float32(level))
                    sums[level, 0] += total
                    sums[level, 1] += squares
        for level, size in enumerate(sizes):
            mean = sums[level, 0] / size
            out[0, index, level] = origin + mean
            out[1, index, level] = np.sqrt(max(sums[level, 1] / size - mean * mean, 0.0))


@kernel
def means(slices: Matrix, ranks: Indices, sizes: Indices, out: Matrix) -> None:
    """The mean vector of each row's first K members, as (sizes, rows, dimensions).

    `slices` is (dimensions / SLICE, members + 1, SLICE), and its last member is zero.
    """
    for part in range(len(slices)):
        vectors = slices[part]
        for index in range(len(ranks)):
            members, place = ranks[index], 0
            first = second = load(vectors, vectors.size - SLICE, SLICE)
            for column, size in enumerate(sizes):
                while place + 1 < size:  # two sums, so that neither waits for its last addition
                    first = first + load(vectors, members[np.uint64(place)] * SLICE, SLICE)
                    second = second + load(vectors, members[np.uint64(place + 1)] * SLICE, SLICE)
                    place += 2
                if place < size:
                    first = first + load(vectors, members[place] * SLICE, SLICE)
                    place += 1
                offset = (column * len(ranks) + index) * out.shape[2] + part * SLICE
                store(out, offset, (first + second) / size)
