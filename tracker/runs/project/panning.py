"""How far the whole scene moves in a frame. What a pan takes out of the picture, one may bring back."""

import numpy as np

from tracker.base.box import Box
from tracker.base.opencv import cv2
from tracker.maths.features.frame import Picture
from tracker.runs.project.continuity import grey

_SIDE = 96  # Of the small picture that is compared.
_POINTS = np.mgrid[8:_SIDE:16, 8:_SIDE:16].reshape(2, -1).T.astype(np.float32)


class Panning:
    """Is given each frame of a pass in turn."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None

    def measure(self, picture: Picture, box: Box, found: bool) -> float:
        """The scene's step in pixels. Only an exit needs it, so it is 0 unless a box is found at an edge."""
        (height, width, _), last, self._last = picture.shape, self._last, None
        if not found or (
            box.w < 2 * box.x < 2 * width - 3 * box.w and box.h < 2 * box.y < 2 * height - 3 * box.h
        ):
            return 0.0
        self._last = cv2.convertScaleAbs(grey(picture, Box(0, 0, width, height), (_SIDE, _SIDE)), alpha=255)
        if last is None:
            return 0.0
        moved, _, _ = cv2.calcOpticalFlowPyrLK(last, self._last, _POINTS, _POINTS.copy(), winSize=(11, 11))
        return float(np.hypot(*np.median(moved - _POINTS, axis=0) * (width, height) / _SIDE))
