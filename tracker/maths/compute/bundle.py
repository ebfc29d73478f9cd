"""Many arrays, handed to a kernel for the price of one argument."""

from typing import Any, Generic, TypeVar

from numba import types
from numba.experimental import structref

from tracker.maths.compute.jit import kernel

Parts = TypeVar("Parts", bound=tuple[Any, ...])


@structref.register
class _HandleType(types.StructRef):
    pass


class Handle(structref.StructRefProxy):
    """What a kernel is given. Its `parts` can be read only there."""

    parts: Any


structref.define_proxy(Handle, _HandleType, ["parts"])


class Bundle(Generic[Parts]):
    """A named tuple of arrays and numbers, and a handle on those same arrays.

    numba inspects every member of a tuple on each call, while it holds the GIL. A handle is inspected once.
    """

    __slots__ = ("handle", "parts")

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.handle = _handle_on(parts)

    def __reduce__(self) -> tuple[type, tuple[Parts]]:
        return Bundle, (self.parts,)


@kernel
def _handle_on(parts: tuple[Any, ...]) -> Handle:
    return Handle(parts)
