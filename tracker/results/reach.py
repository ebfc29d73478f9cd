"""How far a target may have gone since its place was last sure."""

import numpy as np

RECENT = 10  # Sure frames whose motion counts.
_LEAST_SPEED = 0.35  # Sizes a frame. A target is often lost because it has just darted off.
_SPURT = 1.5  # Times its quickest recent step.


def reach(recent: np.ndarray, frames: np.ndarray | float) -> np.ndarray:
    """The corners (left, top, right, bottom) of the area, that many `frames` after some sure boxes."""
    corners = np.hstack([recent[:, :2], recent[:, :2] + recent[:, 2:4]])
    quickest = np.abs(np.diff(corners, axis=0)).max(initial=0)
    size = np.sqrt(recent[-1, 2:4].prod())
    distance = size / 2 + max(_LEAST_SPEED * size, _SPURT * quickest) * np.asarray(frames)
    return corners[-1] + np.multiply.outer(distance, [-1, -1, 1, 1])
