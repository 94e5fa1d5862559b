"""Sixteen float32 values at once, for kernels whose loops are too short or scattered for the vectoriser.

This is generic LLVM vector code, which becomes whatever the processor has: AVX-512, AVX2, SSE or NEON.
Arrays must be C-contiguous and are indexed flat. Nothing checks bounds, so buffers come from `padded`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from tracker.arrays import Array

LANES = 16
Lanes = Any
"""The compiled value's name in annotations."""

intrinsic: Any = extending.intrinsic  # callers pass no typing context, which its annotations miss

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_FLAGS = ("contract", "nsz")


def round_up(count: int) -> int:
    """`count`, rounded up to whole vectors."""
    return -(-count // LANES) * LANES


def padded(count: int, dtype: Any = np.float32) -> Array:
    """Zeros on a cache line's boundary, with room for a strided load that starts at the last one."""
    size = np.dtype(dtype).itemsize * (count + 6 * LANES)
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _pick(builder: Any, vector: Any, indices: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INTS, list(indices)))


def _spread(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, 1), None), scalar, _INT(0))
    return _pick(builder, single, [0] * LANES)


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    return value if kind == _LANES else _spread(builder, context.cast(builder, value, kind, types.float32))


def _address(context: Any, builder: Any, signature: Any, args: Any, count: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    element = context.get_data_type(signature.args[0].dtype)
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(element, count).as_pointer())


def _to_floats(builder: Any, vector: Any, dtype: Any) -> Any:
    if dtype == types.float32:
        return vector
    return builder.sitofp((builder.sext if dtype.signed else builder.zext)(vector, _INTS), _FLOATS)


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v16f32"), [value])


def _define(function: Callable[..., Any], arity: int, emit: Callable[..., Any]) -> None:
    """Make `function` work lane by lane in kernels. Numbers among its arguments fill every lane."""

    def result(*kinds: Any) -> Any:
        return _LANES if _LANES in kinds else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_vector(context, builder, value, kind) for value, kind in pairs))

    type_callable(function)(lambda _: (lambda a: result(a)) if arity == 1 else (lambda a, b: result(a, b)))
    mixes = [(_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)]
    for kinds in mixes if arity == 2 else [(_LanesType,)]:
        lower_builtin(function, *kinds)(lower)


for _names, _method in [("add iadd", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")]:
    for _name in _names.split():
        _define(getattr(operator, _name), 2, lambda b, x, y, op=_method: getattr(b, op)(x, y, flags=_FLAGS))
_define(operator.neg, 1, lambda b, x: b.fneg(x))
_define(abs, 1, lambda b, x: _call(b, "fabs", x))


def _lane_function(arity: int, emit: Callable[..., Any]) -> Any:
    def function(*values: Any) -> Any:
        raise NotImplementedError("lanes exist only in compiled code")

    _define(function, arity, emit)
    return function


sqrt = _lane_function(1, lambda b, x: _call(b, "sqrt", x))
floor = _lane_function(1, lambda b, x: _call(b, "floor", x))
# A NaN in the first argument gives the second, so clamping makes any coordinate safe to index with.
maximum = _lane_function(2, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
minimum = _lane_function(2, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))


@intrinsic
def fill(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _LANES(value), lambda context, builder, _, args: _vector(context, builder, args[0], value)


@intrinsic
def ramp(typing: Any) -> Any:
    """0, 1, ... 15."""
    return _LANES(), lambda *_: ir.Constant(_FLOATS, [float(lane) for lane in range(LANES)])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The 16 values from `index` on."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args, LANES), align=1)
        return _to_floats(builder, values, array.dtype)

    return _LANES(array, index), lower


@intrinsic(prefer_literal=True)
def deinterleave(typing: Any, array: Any, index: Any, ways: Any) -> Any:
    """The 16 x `ways` values from `index` on, deinterleaved into a tuple of `ways` vectors."""
    if not isinstance(ways, types.IntegerLiteral):
        return None
    count = ways.literal_value

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args, LANES * count), align=1)
        parts = [_pick(builder, values, range(first, LANES * count, count)) for first in range(count)]
        floats = [_to_floats(builder, part, array.dtype) for part in parts]
        return context.make_tuple(builder, signature.return_type, floats)

    return types.UniTuple(_LANES, count)(array, index, ways), lower


@intrinsic
def store(typing: Any, array: Any, index: Any, values: Any) -> Any:
    """Write 16 values from `index` on. Integers are rounded toward zero."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, vector = _address(context, builder, signature, args, LANES), args[2]
        if array.dtype != types.float32:
            vector = builder.trunc(builder.fptosi(vector, _INTS), address.type.pointee)
        builder.store(vector, address, align=1)

    return types.void(array, index, values), lower


@intrinsic
def gather_pairs(typing: Any, array: Any, index: Any, x: Any, y: Any, stride: Any) -> Any:
    """The uint16 values at `index + y * stride + x` and just after it, each pair read as one word."""
    if array.dtype != types.uint16:
        return None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.bitcast(_address(context, builder, signature, args, 1), ir.IntType(16).as_pointer())
        width = _spread(builder, context.cast(builder, args[4], stride, types.int32))
        rows = builder.mul(builder.fptosi(args[3], _INTS), width)
        offsets, words = builder.add(rows, builder.fptosi(args[2], _INTS)), ir.Constant(_INTS, None)
        for lane in map(_INT, range(LANES)):
            offset = builder.zext(builder.extract_element(offsets, lane), ir.IntType(64))
            word = builder.load(builder.bitcast(builder.gep(start, [offset]), _INT.as_pointer()), align=1)
            words = builder.insert_element(words, word, lane)
        low = builder.and_(words, ir.Constant(_INTS, [0xFFFF] * LANES))
        high = builder.lshr(words, ir.Constant(_INTS, [16] * LANES))
        floats = [builder.sitofp(half, _FLOATS) for half in (low, high)]
        return context.make_tuple(builder, signature.return_type, floats)

    return types.UniTuple(_LANES, 2)(array, index, x, y, stride), lower


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line at `index`, which may lie outside the array."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args, 1), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(2), _INT(1)])

    return types.void(array, index), lower
