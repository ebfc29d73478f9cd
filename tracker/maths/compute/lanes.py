"""Eight float32 numbers that a kernel works on at once, for the loops that the compiler will not vectorise.

`Lanes` take +, -, * and /, with each other and with plain numbers. A place in an array is a flat index.
NUMBA_BOUNDSCHECK checks every access.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from tracker.maths.compute.native import pointer_to

LANES = 8
Lanes = Any
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    first = builder.insert_element(
        _FLOATS(None), context.cast(builder, value, kind, types.float32), _WORDS.element(0)
    )
    return builder.shuffle_vector(first, first, _WORDS(None))


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda context: lambda a, b: _lanes if _lanes in (a, b) else None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return getattr(builder, instruction)(*(_spread(context, builder, *pair) for pair in pairs))

    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(operation, *kinds)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def load(typing_context: Any, array: Any, place: Any) -> Any:
    """The eight numbers from a place on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(pointer_to(context, builder, array, arguments[0], arguments[1], _FLOATS), align=4)

    return _lanes(array, types.intp), generate


@intrinsic
def store(typing_context: Any, array: Any, place: Any, lanes: Any, count: Any) -> Any:
    """Write the first `count` lanes, or all eight, from a place on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, start, values, wanted = arguments
        with builder.if_else(builder.icmp_signed(">=", wanted, wanted.type(LANES)), likely=True) as (
            whole,
            part,
        ):
            with whole:
                builder.store(values, pointer_to(context, builder, array, target, start, _FLOATS), align=4)
            with part, cgutils.for_range(builder, wanted) as loop:
                one = pointer_to(
                    context, builder, array, target, builder.add(start, loop.index), _FLOATS.element
                )
                builder.store(builder.extract_element(values, loop.index), one)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes, types.intp), generate


@intrinsic
def load_pixels(typing_context: Any, memory: Any, start: Any, offsets: Any, place: Any) -> Any:
    """The first, second and third byte at each of eight offsets from `start`. A fourth is read too."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words, number = _WORDS(None), arguments[1].type
        for lane in range(LANES):
            offset = pointer_to(
                context, builder, offsets, arguments[2], builder.add(arguments[3], number(lane)), number
            )
            byte = builder.add(arguments[1], builder.load(offset))
            word = builder.load(
                pointer_to(context, builder, memory, arguments[0], byte, _WORDS.element), align=1
            )
            words = builder.insert_element(words, word, _WORDS.element(lane))
        planes = (builder.and_(builder.lshr(words, _WORDS(shift)), _WORDS(255)) for shift in (0, 8, 16))
        return cgutils.pack_array(builder, [builder.sitofp(plane, _FLOATS) for plane in planes])

    return types.UniTuple(_lanes, 3)(memory, types.intp, offsets, types.intp), generate


@intrinsic
def root(typing_context: Any, lanes: Any) -> Any:
    """The square roots."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.sqrt.v8f32"), arguments
        )

    return _lanes(lanes), generate


@intrinsic
def where_greater(typing_context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """As `np.where(a > b, then, otherwise)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _lanes(a, b, then, otherwise), generate


@intrinsic
def pair_sums(typing_context: Any, a: Any, b: Any) -> Any:
    """The sum of each two neighbours in `a`, then in `b`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves = (builder.shuffle_vector(*arguments, _WORDS(list(range(i, 2 * LANES, 2)))) for i in (0, 1))
        return builder.fadd(*halves)

    return _lanes(a, b), generate
