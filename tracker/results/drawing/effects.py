"""The effects that a video can be written with, by name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tracker.base.errors import InputError
from tracker.results.answers import TrackedFrame
from tracker.results.drawing.cropping import Cropper
from tracker.results.drawing.hiding import COVERS, Hider

_FOLLOW = re.compile(r"follow:(\d{1,9})[x×](\d{1,9})(?::(-?\d{1,18}))?")
_SIDES = range(16, 8192 + 1)
_MOST_BYTES_WAITING = 400 * 2**20


class Renderer(Protocol):
    """Applies an effect to a run's frames. If it looks ahead, they come out some time after they go in."""

    def push(self, frame: TrackedFrame) -> Iterator[TrackedFrame]:
        """Take a frame whose 8-bit BGR image it may change, and give those that are now finished."""

    def finish(self) -> Iterator[TrackedFrame]:
        """Give the frames that still wait."""

    def warnings(self) -> list[str]:
        """What a person should know of the result, in whole sentences."""


@dataclass(frozen=True)
class Effect:
    """An effect as the user asked for it. Only `follow` has a size, and perhaps the id of its target."""

    name: str
    size: tuple[int, int] | None = None
    id: int | None = None

    def check_targets(self, ids: Iterable[int]) -> None:
        """Refuse to follow a target that is not among these."""
        if self.id is not None and self.id not in ids:
            raise InputError(f"the effect follows target {self.id}, but there is no target with that id")

    def renderer(self, first: np.ndarray, fps: float) -> Renderer:
        """A renderer for pictures like the `first`."""
        most_waiting = max(_MOST_BYTES_WAITING // first.nbytes, 1)
        if self.size:
            return Cropper(self.size, self.id, first.shape[1::-1], fps, most_waiting)
        return Hider(COVERS[self.name])


def parse_effects(texts: str | Iterable[str] | None) -> tuple[Effect | None, Effect | None]:
    """The effect that hides and the one that crops, where each is among the texts."""
    effects = [parse_effect(text) for text in ([texts] if isinstance(texts, str) else texts or ())]
    hiding = [effect for effect in effects if not effect.size]
    crops = [effect for effect in effects if effect.size]
    if len(hiding) > 1 or len(crops) > 1:
        raise InputError(
            f"give at most one effect that hides ({', '.join(COVERS)}) and one that crops (follow:WxH)"
        )
    return next(iter(hiding), None), next(iter(crops), None)


def parse_effect(text: str) -> Effect:
    """Read `blur`, `pixelate`, `fill` or `follow:WxH[:ID]`."""
    name = text.strip().lower()
    if name in COVERS:
        return Effect(name)
    match = _FOLLOW.fullmatch(name)
    if not match:
        raise InputError(
            f"there is no effect {text!r}: choose {', '.join(COVERS)} or follow:WxH, as in follow:640x360"
        )
    width, height = int(match[1]), int(match[2])
    if width not in _SIDES or height not in _SIDES:
        raise InputError(f"the sides of {text!r} must be from {_SIDES[0]} to {_SIDES[-1]:,} pixels")
    # Video needs even sides, and would pad an odd one with a black line.
    return Effect("follow", (width + width % 2, height + height % 2), int(match[3]) if match[3] else None)
