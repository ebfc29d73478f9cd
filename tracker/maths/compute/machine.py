"""The few things that kernels need from the machine and that numba has no words for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def prefetch(typing_context: Any, address: Any) -> Any:
    """Ask the processor to start loading an address. It is only a hint, so it cannot fault."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch", [pointer], ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        )
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.none(address), generate


@intrinsic
def peek(typing_context: Any, memory: Any, offset: Any, kind: Any) -> Any:
    """The number of type `kind` that starts at any byte of `memory`. NUMBA_BOUNDSCHECK checks it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(memory)(context, builder, arguments[0])
        number = context.get_value_type(kind.instance_type)
        if context.enable_boundscheck:
            last = builder.add(arguments[1], arguments[1].type(context.get_abi_sizeof(number) - 1))
            for byte in (arguments[1], last):
                with builder.if_then(builder.icmp_unsigned(">=", byte, array.nitems)):
                    context.call_conv.return_user_exc(builder, IndexError, ("byte is out of bounds",))
        return builder.load(
            builder.bitcast(builder.gep(array.data, [arguments[1]]), number.as_pointer()), align=1
        )

    return kind.instance_type(memory, types.uintp, kind), generate


@intrinsic
def call_address(typing_context: Any, address: Any, argument: Any) -> Any:
    """Call the C function `int f(void *)` at an address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(ir.IntType(32), [arguments[1].type])
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), [arguments[1]])

    return types.int32(address, argument), generate
