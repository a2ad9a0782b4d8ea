"""Explicit SIMD vectors for numba, with one frame or score per lane.

They are LLVM's generic vectors, so they run on any processor. Kernels that use them must be
declared with this module's `kernel`, or an edit here would leave their cached code stale.
"""

import math
import operator
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

from scorenorm.arrays import Matrix

# Frames per tile. Four accumulators of this width must fit the processor's registers.
LANES = 64 if "+avx512f" in (config.CPU_FEATURES or get_host_cpu_features()) else 16
_SOURCE_CHECKSUM = zlib.crc32(Path(__file__).read_bytes())

helper = njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, _nrt=False)


def kernel(function: Any) -> Any:
    """numba's cache watches only a kernel's own file, so this file's checksum joins its name."""
    function.__qualname__ += f"_{_SOURCE_CHECKSUM:08x}"
    return njit(cache=True, nogil=True, error_model="numpy")(function)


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


minimum, maximum = _chooser("<"), _chooser(">")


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
    """One bit per lane, set where a <= b."""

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
    power, f = split_power(maximum(x, -60.0))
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
def new_tile(rows: int, like: Matrix) -> Matrix:
    """Zeros, (rows, LANES), aligned to a cache line: an unaligned load takes twice as long."""
    memory = np.zeros((rows + 1) * LANES, like.dtype)
    skip = -np.intp(memory.ctypes.data) % 64 // memory.itemsize
    return memory[skip : skip + rows * LANES].reshape((rows, LANES))


@helper
def log_sum(costs: Matrix, lowest: Any) -> Any:
    """Each frame's log-likelihood, from its components' -log2 densities and their minimum."""
    total = filled(lowest, 0.0)
    for component in range(len(costs)):
        total = total + exp2(lowest - load(costs, component * LANES, LANES))
    return (log2(total) - lowest) * math.log(2)
