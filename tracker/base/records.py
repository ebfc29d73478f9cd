"""What travels from a source, through the frame loop, to the outputs."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tracker.base.box import Box

DEFAULT_LABEL = "object"  # for the formats in which every target needs one


@dataclass(frozen=True, slots=True)
class PixelSize:
    """A pixel's sides. Without a real unit, only their ratio is known."""

    width: float = 1.0
    height: float = 1.0
    unit: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """A picture as decoded, with its number from 0 and the time at which it was taken, in seconds."""

    index: int
    time: float
    image: np.ndarray


@dataclass(frozen=True, slots=True)
class Mark:
    """A user's box, which starts or corrects a target. Without a box, the track ends before this frame."""

    frame: int
    id: int
    box: Box | None
    label: str = ""


@dataclass(frozen=True, slots=True)
class Sighting:
    """One target in one frame. `box` is the best guess while lost, and the user's own in a keyframe."""

    id: int
    box: Box
    confidence: float
    found: bool
    label: str = ""
    keyframe: bool = False
    doubt: bool = False
    angle: float = 0.0


@dataclass(frozen=True, slots=True, eq=False)
class TrackedFrame(Frame):
    """A frame with its targets, in order of id, and the marks that the user set on it."""

    targets: tuple[Sighting, ...] = ()
    marks: tuple[Mark, ...] = ()


class Output(Protocol):
    """Where tracked frames go."""

    def write(self, frame: TrackedFrame) -> None: ...

    def close(self) -> None: ...
