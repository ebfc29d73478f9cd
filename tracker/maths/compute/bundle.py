"""Many arrays and numbers, handed to a kernel as one address.

numba checks and unpacks every member of a tuple on each call, while it holds the GIL. A bundle is laid out
once, in the form that compiled code uses, so a call costs nothing and counts no references.
"""

import struct
from typing import Any, Generic, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic

Parts = TypeVar("Parts", bound=tuple[Any, ...])

_CODES = {float: "d", np.float64: "d", int: "q", bool: "?"}
# For each class of tuple: the members' types and numba's type, as in the first bundle of that class.
_kinds: dict[type, tuple[list[Any], Any]] = {}


class Bundle(Generic[Parts]):
    """A named tuple of numbers, contiguous arrays and such tuples. Its `address` lasts as long as it does."""

    __slots__ = ("_packed", "address", "parts")

    def __init__(self, parts: Parts) -> None:
        codes: list[str] = []
        values: list[Any] = []
        members: list[Any] = []
        _flatten(parts, codes, values, members)
        if type(parts) not in _kinds:
            _kinds[type(parts)] = members, numba.typeof(parts)
        if members != _kinds[type(parts)][0]:
            raise TypeError(f"the members of every {type(parts).__name__} must have the same types")
        self.parts = parts
        self._packed = np.frombuffer(bytearray(struct.pack("".join(codes), *values)), np.int64)
        self.address: int = self._packed.ctypes.data

    def __reduce__(self) -> tuple[type, tuple[Parts]]:
        return Bundle, (self.parts,)


def _flatten(parts: tuple[Any, ...], codes: list[str], values: list[Any], members: list[Any]) -> None:
    """Lay a tuple out as a C struct. Every tuple must hold something of 8 bytes, which sets its alignment."""
    codes.append("0q")
    for part in parts:
        if code := _CODES.get(type(part)):
            codes.append(code)
            values.append(part)
            members.append(code)
        elif isinstance(part, tuple):
            _flatten(part, codes, values, members)
        else:  # numba's array begins with its two owners, which stay null, so nothing is counted.
            codes.append(f"{5 + 2 * part.ndim}q")
            values += (0, 0, part.size, part.itemsize, part.ctypes.data, *part.shape, *part.strides)
            members.append((part.dtype, part.ndim, part.flags.c_contiguous))
    codes.append("0q")


def bundle_reader(*classes: type) -> Any:
    """A function for kernels, from the addresses of bundles of those classes to their tuples."""

    @intrinsic
    def read(typing_context: Any, addresses: Any) -> Any:
        result = numba.types.Tuple([_kinds[kind][1] for kind in classes])

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointers = [
                builder.inttoptr(
                    builder.extract_value(arguments[0], i), context.get_value_type(kind).as_pointer()
                )
                for i, kind in enumerate(result)
            ]
            return context.make_tuple(builder, result, [builder.load(pointer) for pointer in pointers])

        return result(addresses), generate

    return read
