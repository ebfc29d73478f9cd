"""What a tracker hands back."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tracker.base.box import Box

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True, slots=True)
class Result:
    """Where the target is in one frame.

    Attributes:
        box: The target, or its last good box while it is lost.
        confidence: From 0 to 1, how this frame's best match compares with the good frames so far.
        found: False while the target is lost.
        velocity: (vx, vy) in pixels a frame.
        expected: The centre (x, y) where the target is thought to be, also while lost. NaN if unknown.
        angle: Degrees clockwise since the first frame, or 0 without `rotation`. The box stays upright.
    """

    box: Box
    confidence: float
    found: bool
    velocity: tuple[float, float] = (0.0, 0.0)
    expected: tuple[float, float] = (math.nan, math.nan)
    angle: float = 0.0


def _no_weights() -> np.ndarray:
    import numpy as np  # Only here, so that importing the package stays quick.

    return np.empty(0)


@dataclass(frozen=True, slots=True, eq=False)
class Inspection:
    """The inside of the filter after the latest frame. The arrays are copies.

    Attributes:
        patch: The search window as sampled: (height, width) grey or (height, width, 3) BGR, from 0 to 1.
        template: The learned features, (rows, columns, channels), with the target in the middle.
        response: The score of every shift, (rows, columns), with no motion at (rows // 2, columns // 2).
        filter: What was solved for. Kernel ridge regression has α, (rows, columns), with the weight of each
            shift of `template` laid out as in `response`. The filter that is held to the box has a weight for
            each feature, (rows, columns, channels), and keeps no other `template`.
    """

    patch: np.ndarray
    template: np.ndarray
    response: np.ndarray
    filter: np.ndarray = field(default_factory=_no_weights)
