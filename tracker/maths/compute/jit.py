"""The decorators that turn a function into a compiled kernel.

numba copies a callee into each of its callers and optimises it again there. Here a kernel calls another by a
symbol instead, so each is compiled once, and rounds the same way whoever calls it.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable

from tracker.maths.compute.cache import KernelCache
from tracker.maths.compute.native import CallbackError

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, a bare float literal would widen the whole expression to 64 bits, and a signed index would be
# tested for counting from the end. Either can keep a loop from vectorising.
f32 = np.float32
index = np.uintp

# Enough freedom to vectorise sums, while tests for NaN keep their meaning.
_FAST_MATHS = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

_compiled: dict[Callable[..., Any], Any] = {}  # Each kernel's dispatcher for other kernels,
_entries: dict[Callable[..., Any], Any] = {}  # and for Python.
_symbols: dict[str, tuple[Callable[..., Any], tuple[Any, ...]]] = {}  # The kernel and types behind each.


def kernel(function: Function) -> Function:
    """Compile `function` on first use, for Python and for other kernels. It runs without the GIL."""
    return _kernel(function, _FAST_MATHS)


def exact_kernel(function: Function) -> Function:
    """As `kernel`, but every operation rounds as written, so that two paths can agree to the bit."""
    return _kernel(function, False)


def helper(function: Function) -> Function:
    """A small function that is copied into the kernels that call it, and that Python runs as it stands."""
    return cast(
        Function, register_jitable(forceinline=True, fastmath=False, _nrt=False, **_OPTIONS)(function)
    )


def compile_for(from_python: bool, function: Callable[..., Any], *arguments: Any) -> None:
    """Compile or load a kernel for arguments like these, and perhaps the way in from Python. Nothing runs."""
    _link(function, tuple(map(numba.typeof, arguments)))
    if from_python:
        _entries[function].compile((numba.typeof(arguments),))


def is_cached(function: Callable[..., Any], *arguments: Any) -> bool:
    """Whether that kernel's way in from Python is on disk."""
    return bool(_entries[function]._cache.read((numba.typeof(arguments),), _entries[function].targetctx))


def _kernel(function: Function, fastmath: set[str] | bool) -> Function:
    # Counting references is slow to compile and to run, and only a kernel that makes arrays needs it.
    # So no kernel may return an array: its caller would never free it.
    makes_arrays = not {"empty", "empty_like", "zeros"}.isdisjoint(function.__code__.co_names)
    dispatcher = numba.njit(
        function, fastmath=fastmath, no_cpython_wrapper=True, _nrt=makes_arrays, **_OPTIONS
    )
    dispatcher._cache = KernelCache(function, "kernels", _callees, _link)

    # The code that takes Python's arguments is slow to compile, and most kernels are never called from there.
    def entry(*arguments: Any) -> Any:
        return call(*arguments)

    entry.__qualname__ = f"{function.__module__}.{function.__name__}.entry"
    from_python = numba.njit(entry, **_OPTIONS)
    from_python._cache = KernelCache(function, "python", _callees, _link)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return from_python(*arguments)
        except CallbackError as error:
            failure = error.cause()
        raise failure

    @type_callable(call)
    def type_call(context: Any) -> Any:
        def typer(*types: Any) -> Any:
            plain = tuple(map(numba.types.unliteral, types))
            dispatcher.compile(plain)
            return dispatcher.overloads[plain].signature

        typer.pysig = inspect.signature(function)  # type: ignore[attr-defined]
        return typer

    @lower_builtin(call, numba.types.VarArg(numba.types.Any))
    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention, result, types = context.call_conv, signature.return_type, signature.args
        callee = cgutils.get_or_insert_function(
            builder.module, convention.get_function_type(result, types), _link(call, types)
        )
        status, value = convention.call_function(builder, callee, result, types, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    _compiled[call], _entries[call] = dispatcher, from_python
    return cast(Function, call)


def _link(function: Callable[..., Any], types: tuple[Any, ...]) -> str:
    """Compile or load a kernel for those types, and return the symbol by which others can call it."""
    dispatcher = _compiled[function]
    dispatcher.compile(types)
    result = dispatcher.overloads[types]
    symbol = (
        f"{function.__module__}.{function.__name__}.{hashlib.sha256(repr(types).encode()).hexdigest():.12}"
    )
    llvmlite.binding.add_symbol(symbol, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
    _symbols[symbol] = function, types
    return symbol


def _callees(code: str) -> list[tuple[Callable[..., Any], tuple[Any, ...]]]:
    """The kernels that a piece of LLVM code calls."""
    return [callee for symbol, callee in _symbols.items() if symbol in code]
