"""Which pages of a stack with channels and slices are its frames."""

import math
import numbers
from dataclasses import dataclass
from typing import NamedTuple

from tracker.base.errors import InputError, SourceError


class Axis(NamedTuple):
    """A dimension of a stack, by tifffile's letter. Only T (time), Z (slices) and C (channels) say much."""

    letter: str
    size: int


@dataclass(frozen=True)
class PageChoice:
    """The user's choice of a channel and a slice, each counted from 0."""

    channel: int | None = None
    slice: int | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= 0):
                raise InputError(f"{name} must be a whole number, from 0, not {value!r}")

    def check_unused(self, name: str) -> None:
        """Raise if anything is chosen, for a source that offers no choice."""
        if self != NO_CHOICE:
            raise InputError(f"a channel or a slice can be chosen only in TIFF files, and {name} is not one")


NO_CHOICE = PageChoice()


def pick(
    name: str, axes: list[Axis], samples: Axis, plane: PageChoice, *, single: bool
) -> tuple[range, int | None]:
    """The page of each frame, and the sample to take from its pixels, or None for all of a colour.

    Args:
        name: The file, for messages.
        axes: Those that run across pages, outermost first.
        samples: The values in each pixel, as channels (C) or as a colour (S).
        plane: The user's choice.
        single: Whether the file is one frame, and so has no time.
    """
    roles = _roles(name, axes, single)
    strides = [math.prod(axis.size for axis in axes[place + 1 :]) for place in range(len(axes))]
    sizes = {role: axis.size for role, axis in zip(roles, axes, strict=True)}
    in_pixel = "channel" not in sizes and (samples.letter == "C" or plane.channel is not None)
    offered = {
        "channel": samples.size if in_pixel else sizes.get("channel", 1),
        "slice": sizes.get("slice", 1),
    }
    chosen = {role: getattr(plane, role) for role in offered}
    if open_roles := [role for role, size in offered.items() if size > 1 and chosen[role] is None]:
        has = " and ".join(f"{offered[role]} {role}s" for role in open_roles)
        flags = " and ".join(f"--{role} N" for role in open_roles)
        raise SourceError(f"{name} has {has}: choose with {flags}, counting from 0")
    for role, size in offered.items():
        if (chosen[role] or 0) >= size:
            has = f"its {role}s are 0 to {size - 1}" if size > 1 else f"it has only {role} 0"
            raise InputError(f"{name} has no {role} {chosen[role]}: {has}")
    stride_of = dict(zip(roles, strides, strict=True))
    first = sum((chosen[role] or 0) * stride_of.get(role, 0) for role in offered)
    step = stride_of.get("time", 1)
    return range(first, first + step * sizes.get("time", 1), step), (plane.channel or 0) if in_pixel else None


def _roles(name: str, axes: list[Axis], single: bool) -> list[str]:
    """Whether each axis is "time", "slice" or "channel"."""
    letters = [axis.letter for axis in axes]
    roles: list[str | None] = [{"T": "time", "Z": "slice", "C": "channel"}.get(letter) for letter in letters]
    if not single and "time" not in roles and roles:
        # Programs label a plain time-lapse as slices, or as channels, unless they are told otherwise.
        roles[next((roles.index(role) for role in (None, "slice") if role in roles), 0)] = "time"
    free = [role for role in ("slice", "channel") if role not in roles]
    unnamed = roles.count(None)
    if unnamed > len(free) or (single and "time" in roles):
        shape = ", ".join(f"{axis.size} ({axis.letter})" for axis in axes)
        advice = (
            "track each such file on its own" if single else "save it with time, slices and channels only"
        )
        raise SourceError(f"{name} has pages along {shape}, which is more than can be chosen from: {advice}")
    spare = iter(free if single else free[len(free) - unnamed :])
    return [role or next(spare) for role in roles]
