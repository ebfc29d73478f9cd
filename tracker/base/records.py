"""What travels from a source, through the frame loop, to the outputs."""

from dataclasses import dataclass

import numpy as np

from tracker.base.box import Box

DEFAULT_LABEL = "object"  # for the formats in which every target needs one


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """A picture as decoded, with its number from 0 and the source's time for it in seconds."""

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
