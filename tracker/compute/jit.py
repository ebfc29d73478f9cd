"""The decorator that turns a function into a compiled kernel, cached on disk where that is possible."""

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, a bare float literal would widen the whole expression to 64 bits, and a signed index would be
# tested for counting from the end. Either can keep a loop from vectorising.
f32 = np.float32
index = np.uintp

# Enough freedom to vectorise sums, while tests for NaN keep their meaning.
_FAST_MATHS = {"reassoc", "contract", "arcp", "nsz"}
# Without inlining, a callee exists once alone and once optimised again inside each caller. The copies round
# differently, and which one runs depends on what this process compiled and what it loaded from the cache.
_OPTIONS: dict[str, Any] = {
    "forceinline": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use. It runs without the GIL."""
    return _cached(numba.njit(function, fastmath=_FAST_MATHS, **_OPTIONS))


def helper(function: Function) -> Function:
    """As `kernel`, for a function that only kernels call."""
    return cast(Function, register_jitable(fastmath=_FAST_MATHS, **_OPTIONS)(function))


def exact_kernel(function: Function) -> Function:
    """As `kernel`, but every operation rounds as written, so that two kernels can agree to the bit."""
    return _cached(numba.njit(function, fastmath=False, **_OPTIONS))


def exact_helper(function: Function) -> Function:
    """As `exact_kernel`, for a function that only kernels call and that makes no arrays.

    That spares counting references to its arguments, which costs as much as a short loop.
    """
    return cast(Function, register_jitable(fastmath=False, _nrt=False, **_OPTIONS)(function))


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

    return numba.types.none(address), generate


def _cached(compiled: Any) -> Any:
    try:
        compiled._cache = _KernelCache(compiled.py_func)
    except RuntimeError:  # No folder is writable, so every process compiles for itself.
        compiled._cache = _NoCache()
    return compiled


class _KernelCache(FunctionCache):
    """numba's disk cache, made safe for kernels that call kernels in other files."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _kernel_sources(), numba.config.BOUNDSCHECK

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it needs to compile, which takes longer than the rest of start-up.
        rtsys.initialize(context)
        found = None
        with contextlib.suppress(OSError):
            found = self._load_overload(signature, context)
        if found is None:
            _announce("Compiling the tracker for this machine. It takes about a minute, once.")
        return found

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the cache, not the run.
            super().save_overload(signature, data)


class _NoCache(NullCache):
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("Compiling the tracker. To do it only once, set NUMBA_CACHE_DIR to a writable folder.")


@functools.cache
def _announce(message: str) -> None:
    logging.getLogger("tracker").warning(message)


@functools.cache
def _kernel_sources() -> str:
    """A digest of every file that holds kernels. numba alone watches just the caller's file."""
    root = Path(__file__).parents[1]
    files = [*root.glob("compute/*.py"), *root.glob("features/*.py"), *root.glob("filters/*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files) if path.exists())).hexdigest()
