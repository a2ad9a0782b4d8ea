"""The inner loops of diagonal GMMs, written on explicit vectors.

A component's *cost* at a frame is minus log2 of its weighted density:

    constant + sum over dimensions of (x * scale + shift)^2

That takes two multiply-adds a dimension, as the usual product with [x, x^2] does, but nothing
large cancels, and the costs stay in cache until their log-sum-exp is taken. A frame has a lane
to itself, so its result never depends on the frames and models around it.

The vectors are LLVM's generic ones, which it maps to any processor. They are defined here
because numba's cache sees only edits to a kernel's own file.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, models, overload, register_model

from scorenorm.arrays import Indices, Matrix, Vector

# Frames a tile. GROUP components by LANES frames of sums must fit the processor's registers.
LANES = 64 if "+avx512f" in (config.CPU_FEATURES or get_host_cpu_features()) else 16
GROUP = 4
ROW = 48  # where dimensions run along a vector, they are padded to a multiple of this
NEGLIGIBLE = 2.0**-20  # a posterior this far under a frame's best is not accumulated

kernel = njit(cache=True, error_model="numpy")
helper = njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, _nrt=False)


class Lanes(types.Type):  # type: ignore[misc]
    """numba's type for `width` floats that are operated on together."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _address(context: Any, builder: Any, array: Any, args: Any, lanes: Lanes) -> Any:
    data = context.make_array(array)(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    """`width` values from a contiguous array, as if it were flat."""
    lanes = Lanes(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args, lanes), align=4)

    return lanes(array, types.intp, width), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args, lanes), align=4)

    return types.void(array, types.intp, lanes), emit


def _lanewise(operation: Callable[..., Any], *operands: Any, result: Any = None) -> Any:
    """Type and emit `operation(builder, *vectors)`. Scalars among the operands are broadcast."""
    lanes = next(operand for operand in operands if isinstance(operand, Lanes))

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def as_vector(value: Any, kind: Any) -> Any:
            if isinstance(kind, Lanes):
                return value
            empty, index = context.get_value_type(lanes)(ir.Undefined), ir.IntType(32)
            first = builder.insert_element(
                empty, context.cast(builder, value, kind, lanes.dtype), index(0)
            )
            return builder.shuffle_vector(first, empty, ir.VectorType(index, lanes.width)(None))

        return operation(builder, *map(as_vector, args, operands))

    return (result or lanes)(*operands), emit


def _llvm(builder: Any, name: str, *args: Any, **options: Any) -> Any:
    vector = args[-1].type
    signature = ir.FunctionType(args[0].type, [arg.type for arg in args])
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, args, **options)


def _define_operator(symbol: Any, instruction: Callable[..., Any]) -> None:
    apply = intrinsic(lambda _, a, b: _lanewise(instruction, a, b))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Lanes) else None)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)


def _chooser(comparison: str) -> Any:
    def choose(builder: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)

    return intrinsic(lambda _, a, b: _lanewise(choose, a, b))


lesser, greater = _chooser("<"), _chooser(">")


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    return _lanewise(lambda builder, *vectors: _llvm(builder, "fmuladd", *vectors), a, b, c)


@intrinsic
def filled(_: Any, like: Any, value: Any) -> Any:
    return _lanewise(lambda builder, like, value: value, like, value)


@intrinsic
def lane_sum(_: Any, lanes: Any) -> Any:
    def add(builder: Any, vector: Any) -> Any:
        zero = vector.type.element(-0.0)
        return _llvm(builder, "vector.reduce.fadd", zero, vector, fastmath=("reassoc",))

    return _lanewise(add, lanes, result=lanes.dtype)


@intrinsic
def at_most(_: Any, a: Any, b: Any) -> Any:
    """One bit a lane, set where a <= b."""

    def compare(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(a.type.count))
        return builder.zext(bits, ir.IntType(64))

    return _lanewise(compare, a, b, result=types.int64)


def _float_layout(lanes: Lanes) -> tuple[Any, int, int]:
    """The integer vector of the same size, the bits of the mantissa and the exponent's bias."""
    limits = np.finfo(str(lanes.dtype))
    return ir.VectorType(ir.IntType(limits.bits), lanes.width), limits.nmant, limits.maxexp - 1


@intrinsic
def split_power(_: Any, x: Any) -> Any:
    """2^n and x - n, for the whole number n nearest to x."""
    integers, mantissa_bits, bias = _float_layout(x)

    def split(builder: Any, x: Any) -> Any:
        # Adding this rounds x, and leaves the biased exponent in the lowest bits.
        magic = x.type([1.5 * 2**mantissa_bits + bias] * x.type.count)
        rounded = builder.fadd(x, magic)
        shift = integers([mantissa_bits] * x.type.count)
        power = builder.bitcast(builder.shl(builder.bitcast(rounded, integers), shift), x.type)
        return cgutils.pack_array(builder, [power, builder.fsub(x, builder.fsub(rounded, magic))])

    return _lanewise(split, x, result=types.UniTuple(x, 2))


@intrinsic
def exponent_of(_: Any, x: Any) -> Any:
    """floor(log2(x)) of a positive x."""
    integers, mantissa_bits, bias = _float_layout(x)

    def extract(builder: Any, x: Any) -> Any:
        shift = integers([mantissa_bits] * x.type.count)
        biased = builder.lshr(builder.bitcast(x, integers), shift)
        return builder.sitofp(builder.sub(biased, integers([bias] * x.type.count)), x.type)

    return _lanewise(extract, x)


@helper
def exp2(x: Any) -> Any:
    """For x <= 0, to a relative 4e-6. It stops at 2^-60, far above the slow denormals."""
    power, f = split_power(greater(x, -60.0))
    series = fma(fma(fma(f, 0.00966637, 0.05592198), f, 0.24022349), f, 0.69312103)
    return fma(series, f, 1.0) * power


@helper
def log2(x: Any) -> Any:
    """For x >= 1/2, by the series of atanh around sqrt(2)."""
    exponent = exponent_of(x)
    mantissa = x * split_power(exponent * -1.0)[0]
    z = (mantissa - math.sqrt(2)) / (mantissa + math.sqrt(2))
    square = z * z
    series = fma(fma(fma(square, 1 / 7, 1 / 5), square, 1 / 3), square, 1.0)
    return fma(series * z, 2 / math.log(2), exponent + 0.5)


@njit
def _tile(rows: int, like: Matrix) -> Matrix:
    """Zeros, (rows, LANES), on a cache line's edge: a load across two lines takes twice as long."""
    memory = np.zeros((rows + 1) * LANES, like.dtype)
    skip = -np.intp(memory.ctypes.data) % 64 // memory.itemsize
    return memory[skip : skip + rows * LANES].reshape((rows, LANES))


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
    """Fill `costs`, (components, LANES), and return each frame's least."""
    x = load(tile, 0, LANES)
    least = filled(x, np.inf)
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
        least = lesser(least, lesser(lesser(a, b), lesser(c, d)))
    return least


@helper
def _log_sum(costs: Matrix, least: Any) -> Any:
    """Each frame's log-likelihood."""
    total = filled(least, 0.0)
    for component in range(len(costs)):
        total = total + exp2(least - load(costs, component * LANES, LANES))
    return (log2(total) - least) * math.log(2)


@kernel
def add_scores(
    frames: Matrix, owners: Indices, tables: Matrix, chosen: Indices, sums: Matrix
) -> None:
    """Add each frame's log-likelihoods under the chosen models to row owners[frame] of `sums`.

    `tables` is (models, groups, dimensions + 1, 2 * GROUP): scales, then shifts; constants last.
    """
    tile, costs = _tile(frames.shape[1], frames), _tile(tables.shape[1] * GROUP, frames)
    scores = _tile(len(chosen), frames)
    for first in range(0, len(frames), LANES):
        count = _fill_tile(frames, first, tile)
        for index in range(len(chosen)):
            least = _costs(tile, tables[chosen[index]], costs)
            store(scores, index * LANES, _log_sum(costs, least))
        for lane in range(count):
            owner = owners[first + lane]
            for index in range(len(chosen)):
                sums[owner, index] += scores[index, lane]


@kernel
def add_moments(
    frames: Matrix, table: Matrix, means: Matrix, counts: Vector, moments: Matrix
) -> None:
    """The E step: add up the posteriors, and their moments about `means`.

    `means` is (components, padded dimensions) and `moments` (components, 2, padded dimensions).
    """
    dimensions, padded = frames.shape[1], means.shape[1]
    tile, shares = _tile(dimensions, frames), _tile(len(table) * GROUP, frames)
    rows, inverse = _tile(padded, frames).reshape((LANES, padded)), _tile(1, frames)
    for first in range(0, len(frames), LANES):
        count = _fill_tile(frames, first, tile)
        for lane in range(count):
            for d in range(dimensions):
                rows[lane, d] = frames[first + lane, d]
        least = _costs(tile, table, shares)
        total = filled(least, 0.0)
        for component in range(len(means)):
            share = exp2(least - load(shares, component * LANES, LANES))
            store(shares, component * LANES, share)
            total = total + share
        store(inverse, 0, filled(total, 1.0) / total)
        present = -1 if count == 64 else (1 << count) - 1
        for component in range(len(means)):
            active = at_most(NEGLIGIBLE, load(shares, component * LANES, LANES)) & present
            for start in range(0, padded if active else 0, LANES):
                at = 2 * component * padded + start
                mean = load(means, component * padded + start, LANES)
                linear, square = load(moments, at, LANES), load(moments, at + padded, LANES)
                left, mass = active, 0.0
                while left:
                    lane, left = trailing_zeros(left), left & (left - 1)
                    posterior = shares[component, lane] * inverse[0, lane]
                    offset = load(rows, lane * padded + start, LANES) - mean
                    weighted = offset * posterior
                    linear, square = linear + weighted, fma(weighted, offset, square)
                    mass += posterior
                store(moments, at, linear)
                store(moments, at + padded, square)
                if start == 0:
                    counts[component] += mass


@kernel
def find_best(frames: Matrix, table: Matrix, best: Indices, best_costs: Matrix) -> None:
    """Fill `best` and `best_costs`, both (frames, C), with each frame's C cheapest components."""
    size = best.shape[1]
    tile, costs = _tile(frames.shape[1], frames), _tile(len(table) * GROUP, frames)
    for first in range(0, len(frames), LANES):
        count = _fill_tile(frames, first, tile)
        bound = _costs(tile, table, costs)
        # The minima of C disjoint sets are C costs, so the C best are at most their maximum.
        for residue in range(size):
            least = filled(bound, np.inf)
            for component in range(residue, len(costs), size):
                least = lesser(least, load(costs, component * LANES, LANES))
            bound = greater(bound, least)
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
    owners: Indices,
    slopes: Matrix,
    chosen: Indices,
    sums: Matrix,
) -> None:
    """As `add_scores`, for models whose costs are the world's plus a linear term.

    `rows` is (frames, padded dimensions) and `slopes` (models, components, padded dimensions).
    """
    size, padded = best.shape[1], rows.shape[1]
    costs, scores = _tile(size, rows), _tile(1, rows)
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
            least = load(costs, 0, LANES)
            for rank in range(1, size):
                least = lesser(least, load(costs, rank * LANES, LANES))
            store(scores, 0, _log_sum(costs, least))
            for lane in range(count):
                sums[owners[first + lane], index] += scores[0, lane]
