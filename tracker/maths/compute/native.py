"""What kernels need and numba has no words for: a few machine instructions, and calls to C or Python."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

# The address of a C function, and its one argument. An argument of 0 marks a call back into Python.
Routine = tuple[int, int]
NO_ROUTINE: Routine = (0, 0)

_thread = threading.local()


class CallbackError(Exception):
    """Stops a kernel whose Python callback failed, since the real error cannot pass through C."""

    def cause(self) -> BaseException:
        """The real error. If there is none, Ctrl-C came just as the callback was entered."""
        return vars(_thread).pop("failure", None) or KeyboardInterrupt()


class Callbacks:
    """Keeps Python functions callable from kernels, for as long as it lives."""

    def __init__(self) -> None:
        self._pointers: list[object] = []

    def add(self, function: Callable[[], object]) -> Routine:
        """A routine that calls `function`."""

        def guarded(_: object) -> int:
            try:
                function()
            except BaseException as error:
                _thread.failure = error
                return 1
            return 0

        pointer = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(guarded)
        self._pointers.append(pointer)
        return ctypes.cast(pointer, ctypes.c_void_p).value or 0, 0


@register_jitable(forceinline=True, _nrt=False)
def execute(routine: Routine) -> None:
    """Run a routine from inside a kernel."""
    address, argument = routine
    if call_address(address, argument) and not argument:
        raise CallbackError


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
def rolled(typing_context: Any, count: Any) -> Any:
    """A fixed count that the compiler cannot see. Unrolling an outer loop gains nothing, and takes long."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        return builder.asm(ir.FunctionType(kind, [kind]), "", "=r,0", arguments, False)

    return types.intp(types.intp), generate


def pointer_to(context: Any, builder: Any, kind: Any, array: Any, place: Any, content: Any) -> Any:
    """For an intrinsic: a pointer to `content` at an array's flat index. NUMBA_BOUNDSCHECK checks it."""
    parts = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        items = context.get_abi_sizeof(content) * 8 // kind.dtype.bitwidth
        for end in (place, builder.add(place, place.type(items - 1))):
            with builder.if_then(builder.icmp_unsigned(">=", end, parts.nitems)):
                context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    return builder.bitcast(builder.gep(parts.data, [place]), content.as_pointer())


@intrinsic
def peek(typing_context: Any, memory: Any, offset: Any, kind: Any) -> Any:
    """The number of type `kind` that starts at any byte of `memory`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = context.get_value_type(kind.instance_type)
        return builder.load(pointer_to(context, builder, memory, arguments[0], arguments[1], number), align=1)

    return kind.instance_type(memory, types.uintp, kind), generate


@intrinsic
def call_address(typing_context: Any, address: Any, argument: Any) -> Any:
    """Call the C function `int f(void *)` at an address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(ir.IntType(32), [arguments[1].type])
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), [arguments[1]])

    return types.int32(address, argument), generate


@intrinsic
def take_ticket(typing_context: Any, counter: Any) -> Any:
    """Return `counter[0]` and add 1 to it, in one step, so that no two threads get the same number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", first, context.get_constant(counter.dtype, 1), "monotonic")

    return counter.dtype(counter), generate
