"""Sixteen dot products of four bytes each, which most processors do in one to six instructions.

A word holds four codes from 0 to 127, or four signed weights. Seven bits are the most at which every
instruction set gives the exact sum, so all machines agree.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model

from tracker.compiled.jit import intrinsic
from tracker.compiled.memory import LANES
from tracker.compiled.simd import FLOATS, INT, INTS, LANES_TYPE, address_of, pick, spread

MAX_CODE = 127
Words = Any
"""The compiled value's name in annotations: 16 words, or 16 sums."""

_BYTE, _SHORT = ir.IntType(8), ir.IntType(16)


class _WordsType(types.Type):
    pass


_WORDS = _WordsType("Words")


@register_model(_WordsType)
class _WordsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, INTS)


def _as(builder: Any, vector: Any, element: Any) -> Any:
    count = vector.type.count * vector.type.element.width // element.width
    return builder.bitcast(vector, ir.VectorType(element, count))


def _instruction(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        count = 2 * parts[0].type.count
        both = ir.Constant(ir.VectorType(INT, count), list(range(count)))
        parts = [builder.shuffle_vector(a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def _vnni(builder: Any, total: Any, codes: Any, weights: Any) -> Any:
    name = f"x86.avx512.vpdpbusd.{32 * total.type.count}"
    return _instruction(builder, name, total.type, total, codes, weights)


def _avx2(builder: Any, total: Any, codes: Any, weights: Any) -> Any:
    shorts = ir.VectorType(_SHORT, 2 * total.type.count)
    operands = _as(builder, codes, _BYTE), _as(builder, weights, _BYTE)
    pairs = _instruction(builder, "x86.avx2.pmadd.ub.sw", shorts, *operands)
    ones = ir.Constant(shorts, [1] * shorts.count)
    return builder.add(total, _instruction(builder, "x86.avx2.pmadd.wd", total.type, pairs, ones))


def _neon(builder: Any, total: Any, codes: Any, weights: Any) -> Any:
    operands = _as(builder, codes, _BYTE), _as(builder, weights, _BYTE)
    return _instruction(builder, "aarch64.neon.sdot.v4i32.v16i8", total.type, total, *operands)


def _generic(builder: Any, total: Any, codes: Any, weights: Any) -> Any:
    def byte(words: Any, number: int) -> Any:
        top = builder.shl(words, ir.Constant(INTS, [24 - 8 * number] * LANES))
        return builder.ashr(top, ir.Constant(INTS, [24] * LANES))

    for number in range(4):
        total = builder.add(total, builder.mul(byte(codes, number), byte(weights, number)))
    return total


_BY_FEATURE = {
    "+avx512vnni": (_vnni, 16),
    "+avxvnni": (_vnni, 8),
    "+avx2": (_avx2, 8),
    "+dotprod": (_neon, 4),
}
"""The best first, with the words that it takes at once."""


@intrinsic
def dot(typing: Any, total: Any, codes: Any, weights: Any) -> Any:
    """`total` plus the products, word by word. A number among the arguments fills every lane."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = [
            value if kind == _WORDS else spread(builder, context.cast(builder, value, kind, types.int32))
            for value, kind in zip(args, signature.args, strict=True)
        ]
        features = context.codegen().magic_tuple()[2].split(",")
        emit, width = next((_BY_FEATURE[name] for name in _BY_FEATURE if name in features), (_generic, LANES))
        parts = [
            emit(builder, *(pick(builder, vector, range(first, first + width)) for vector in vectors))
            for first in range(0, LANES, width)
        ]
        return _joined(builder, parts)

    return _WORDS(total, codes, weights), lower


@intrinsic
def no_sums(typing: Any) -> Any:
    """0 in every lane."""
    return _WORDS(), lambda *_: ir.Constant(INTS, [0] * LANES)


@intrinsic
def to_lanes(typing: Any, sums: Any) -> Any:
    return LANES_TYPE(sums), lambda _context, builder, _signature, args: builder.sitofp(args[0], FLOATS)


@intrinsic
def to_words(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four vectors of codes, rounded toward zero, as each word's bytes from the lowest."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = ir.Constant(INTS, [0] * LANES)
        for number, codes in enumerate(args):
            shift = ir.Constant(INTS, [8 * number] * LANES)
            words = builder.or_(words, builder.shl(builder.fptosi(codes, INTS), shift))
        return words

    return _WORDS(a, b, c, d), lower


@intrinsic
def load_words(typing: Any, array: Any, index: Any) -> Any:
    """The 16 words of an int32 array from `index` on."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address_of(context, builder, signature, args, LANES), align=1)

    return (_WORDS(array, index), lower) if array.dtype == types.int32 else None


@intrinsic
def store_words(typing: Any, array: Any, index: Any, words: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], address_of(context, builder, signature, args, LANES), align=1)

    return (types.void(array, index, words), lower) if array.dtype == types.int32 else None


@intrinsic
def load_triples(typing: Any, array: Any, index: Any) -> Any:
    """48 bytes as 16 words of weights: three bytes and then the second again, each less 128."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # Four overlapping loads. From one, LLVM would move the bytes across its registers singly.
        first = builder.bitcast(address_of(context, builder, signature, args, 1), _BYTE.as_pointer())
        parts = []
        for start, skip in (0, 0), (12, 0), (24, 0), (32, 4):
            address = builder.bitcast(builder.gep(first, [INT(start)]), ir.VectorType(_BYTE, 16).as_pointer())
            order = [skip + 3 * lane + byte for lane in range(4) for byte in (0, 1, 2, 1)]
            parts.append(_as(builder, pick(builder, builder.load(address, align=1), order), INT))
        words = _joined(builder, parts)
        return builder.xor(words, ir.Constant(INTS, [0x80808080 - 2**32] * LANES))

    return _WORDS(array, index), lower
