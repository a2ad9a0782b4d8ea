"""The inner loops of diagonal GMMs, written with explicit SIMD vectors.

A component's *cost* at a frame is minus log2 of its weighted density:

    constant + sum over dimensions of (x * scale + shift)^2

That takes two multiply-adds per dimension, like the usual product with [x, x^2], but nothing
large cancels, and the costs stay in cache until their log-sum-exp is taken. Each frame has its own
SIMD lane, so its result never depends on the other frames or models in the batch.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.lanes import (
    LANES,
    at_most,
    exp2,
    filled,
    fma,
    helper,
    kernel,
    lane_sum,
    load,
    log_sum,
    maximum,
    minimum,
    new_tile,
    store,
)

GROUP = 4  # components whose costs are summed together
ROW = 48  # a frame's dimensions are padded to a multiple of this for moments and adapted models
THIRD = ROW // 3
SPAN = 64  # frames accumulated per visit to a component, one for each bit of an int64
NEGLIGIBLE = 2.0**-20  # posteriors below this fraction of the frame's largest are skipped


@helper
def _fill_tile(frames: Matrix, first: int, tile: Matrix) -> int:
    """Transpose the next frames into `tile`, and count them."""
    count = min(LANES, len(frames) - first)
    for lane in range(count):
        for d in range(len(tile)):
            tile[d, lane] = frames[first + lane, d]
    return count


@helper
def _add_square(x: Any, row: Vector, member: int, cost: Any) -> Any:
    distance = fma(x, row[member], row[GROUP + member])
    return fma(distance, distance, cost)


@helper
def _costs(tile: Matrix, table: Matrix, costs: Matrix) -> Any:
    """Fill `costs`, (components, LANES), and return each frame's lowest cost."""
    x = load(tile, 0, LANES)
    lowest = filled(x, np.inf)
    for group in range(len(table)):
        constant = table[group, len(tile)]
        a, b = filled(x, constant[0]), filled(x, constant[1])
        c, d = filled(x, constant[2]), filled(x, constant[3])
        for dimension in range(len(tile)):
            x, row = load(tile, dimension * LANES, LANES), table[group, dimension]
            a, b = _add_square(x, row, 0, a), _add_square(x, row, 1, b)
            c, d = _add_square(x, row, 2, c), _add_square(x, row, 3, d)
        at = group * GROUP * LANES
        store(costs, at, a)
        store(costs, at + LANES, b)
        store(costs, at + 2 * LANES, c)
        store(costs, at + 3 * LANES, d)
        lowest = minimum(lowest, minimum(minimum(a, b), minimum(c, d)))
    return lowest


@kernel
def add_scores(
    frames: Matrix, segment_of: Indices, tables: Matrix, chosen: Indices, sums: Matrix
) -> None:
    """Add each frame's log-likelihoods under the chosen models to row segment_of[frame] of `sums`.

    `tables` is (models, groups, dimensions + 1, 2 * GROUP): scales, then shifts; constants last.
    """
    tile, costs = new_tile(frames.shape[1], frames), new_tile(tables.shape[1] * GROUP, frames)
    scores = new_tile(len(chosen), frames)
    for first in range(0, len(frames), LANES):
        count = _fill_tile(frames, first, tile)
        for index in range(len(chosen)):
            lowest = _costs(tile, tables[chosen[index]], costs)
            store(scores, index * LANES, log_sum(costs, lowest))
        for lane in range(count):
            owner = segment_of[first + lane]
            for index in range(len(chosen)):
                sums[owner, index] += scores[index, lane]


@helper
def _mark_posteriors(
    tile: Matrix, table: Matrix, shares: Matrix, active: Indices, first_bit: int
) -> Any:
    """Fill `shares` with each density divided by the frame's largest; return 1 / their sum.

    Where a share is not negligible, its lane's bit is set in `active`, from `first_bit` on.
    """
    lowest = _costs(tile, table, shares)
    total = filled(lowest, 0.0)
    for component in range(len(active)):
        share = exp2(lowest - load(shares, component * LANES, LANES))
        store(shares, component * LANES, share)
        active[component] |= at_most(NEGLIGIBLE, share) << first_bit
        total = total + share
    return filled(total, 1.0) / total


@helper
def _load_sums(sums: Matrix, at: int) -> Any:
    return load(sums, at, THIRD), load(sums[1], at, THIRD)


@helper
def _store_sums(sums: Matrix, at: int, values: Any) -> None:
    store(sums, at, values[0])
    store(sums[1], at, values[1])


@helper
def _add_frame(values: Any, row: Vector, mean: Vector, at: int, posterior: float) -> Any:
    offset = load(row, at, THIRD) - load(mean, at, THIRD)
    weighted = offset * posterior
    return values[0] + weighted, fma(weighted, offset, values[1])


@helper
def _add_marked(
    marked: int, shares: Matrix, inverse: Vector, rows: Matrix, mean: Vector, sums: Matrix
) -> None:
    """Add the frames whose bits are set to one component's `sums`. `shares` is (tiles, LANES)."""
    padded = len(mean)
    for start in range(0, padded, ROW):
        # In thirds, since LLVM carries a vector of 48 through a loop one number at a time.
        second, third = start + THIRD, start + 2 * THIRD
        a, b, c = _load_sums(sums, start), _load_sums(sums, second), _load_sums(sums, third)
        left = marked
        while left:
            frame, left = trailing_zeros(left) % SPAN, left & (left - 1)
            posterior = shares[frame // LANES, frame % LANES] * inverse[frame]
            a = _add_frame(a, rows[frame], mean, start, posterior)
            b = _add_frame(b, rows[frame], mean, second, posterior)
            c = _add_frame(c, rows[frame], mean, third, posterior)
        _store_sums(sums, start, a)
        _store_sums(sums, second, b)
        _store_sums(sums, third, c)


@kernel
def add_moments(frames: Matrix, table: Matrix, means: Matrix, moments: Matrix) -> None:
    """The E step: add up the posteriors' first and second moments about `means`.

    `means` is (components, padded dimensions), with zeros in at lowest one column of padding, and
    `moments` (components, 2, padded dimensions). Frames are padded with ones, so the moments of
    the padding are the sums of the posteriors.
    """
    dimensions, padded, tiles = frames.shape[1], means.shape[1], SPAN // LANES
    tile, inverse = new_tile(dimensions, frames), new_tile(tiles, frames).reshape(SPAN)
    shares = new_tile(tiles * len(table) * GROUP, frames).reshape((tiles, -1, LANES))
    rows = new_tile(tiles * padded, frames).reshape((SPAN, padded))
    rows[:] = 1
    active = np.zeros(len(means), np.int64)
    for first in range(0, len(frames), SPAN):
        count = min(SPAN, len(frames) - first)
        for frame in range(count):
            for d in range(dimensions):
                rows[frame, d] = frames[first + frame, d]
        active[:] = 0
        for frame in range(0, count, LANES):
            _fill_tile(frames, first + frame, tile)
            scales = _mark_posteriors(tile, table, shares[frame // LANES], active, frame)
            store(inverse, frame, scales)
        present = -1 if count == SPAN else (1 << count) - 1
        for at in range(len(means)):
            marked = active[at] & present
            if marked:
                _add_marked(marked, shares[:, at], inverse, rows, means[at], moments[at])


@kernel
def find_best(frames: Matrix, table: Matrix, best: Indices, best_costs: Matrix) -> None:
    """Fill `best` and `best_costs`, both (frames, C), with each frame's top C components."""
    size = best.shape[1]
    tile, costs = new_tile(frames.shape[1], frames), new_tile(len(table) * GROUP, frames)
    for first in range(0, len(frames), LANES):
        count = _fill_tile(frames, first, tile)
        bound = _costs(tile, table, costs)
        # The minima of C disjoint sets are C costs, so the C best are at most their maximum.
        for residue in range(size):
            lowest = filled(bound, np.inf)
            for component in range(residue, len(costs), size):
                lowest = minimum(lowest, load(costs, component * LANES, LANES))
            bound = maximum(bound, lowest)
        present = -1 if count == 64 else (1 << count) - 1
        for component in range(len(costs)):
            left = at_most(load(costs, component * LANES, LANES), bound) & present
            while left:
                lane, left = trailing_zeros(left), left & (left - 1)
                frame, cost, rank = first + lane, costs[component, lane], size
                while rank and cost < best_costs[frame, rank - 1]:
                    rank -= 1
                    if rank + 1 < size:
                        best[frame, rank + 1] = best[frame, rank]
                        best_costs[frame, rank + 1] = best_costs[frame, rank]
                if rank < size:
                    best[frame, rank], best_costs[frame, rank] = component, cost


@kernel
def add_adapted_scores(
    rows: Matrix,
    best: Indices,
    best_costs: Matrix,
    segment_of: Indices,
    slopes: Matrix,
    chosen: Indices,
    sums: Matrix,
) -> None:
    """As `add_scores`, for models whose costs are the world's plus a linear term.

    `rows` is (frames, padded dimensions) and `slopes` (models, components, padded dimensions).
    """
    size, padded = best.shape[1], rows.shape[1]
    costs, scores = new_tile(size, rows), new_tile(1, rows)
    for index in range(len(chosen)):
        model = slopes[chosen[index]]
        for first in range(0, len(rows), LANES):
            count = min(LANES, len(rows) - first)
            for lane in range(count):
                frame = first + lane
                for rank in range(size):
                    cost, at = best_costs[frame, rank], best[frame, rank] * padded
                    for start in range(0, padded, ROW):
                        x = load(rows, frame * padded + start, ROW)
                        cost += lane_sum(x * load(model, at + start, ROW))
                    costs[rank, lane] = cost
            lowest = load(costs, 0, LANES)
            for rank in range(1, size):
                lowest = minimum(lowest, load(costs, rank * LANES, LANES))
            store(scores, 0, log_sum(costs, lowest))
            for lane in range(count):
                sums[segment_of[first + lane], index] += scores[0, lane]
