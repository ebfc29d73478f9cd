"""Code outside numba that a kernel can run: a C function, or a Python one."""

import ctypes
import threading
from collections.abc import Callable

from numba.extending import register_jitable

from tracker.maths.compute.machine import call_address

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


@register_jitable(forceinline=True)
def execute(routine: Routine) -> None:
    """Run a routine from inside a kernel."""
    address, argument = routine
    if call_address(address, argument) and not argument:
        raise CallbackError
