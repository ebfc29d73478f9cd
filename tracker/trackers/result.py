"""What a tracker hands back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tracker.box import Box

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True, slots=True)
class Result:
    """Where the target is in one frame.

    Attributes:
        box: The target, or its last good box while it is lost.
        confidence: From 0 to 1, how this frame's best match compares with the good frames so far.
        found: False while the target is lost.
    """

    box: Box
    confidence: float
    found: bool


@dataclass(frozen=True, slots=True, eq=False)
class Inspection:
    """The inside of the filter after the latest frame. The arrays are copies.

    Attributes:
        patch: The search window as sampled: (height, width) grey or (height, width, 3) BGR, from 0 to 1.
        template: The learned features, (rows, columns, channels), with the target in the middle.
        response: The score of every shift, (rows, columns), with no motion at (rows // 2, columns // 2).
    """

    patch: np.ndarray
    template: np.ndarray
    response: np.ndarray
