"""A thumbnail of the scene round the target, to tell whether a look-alike was there all along."""

import math

import numpy as np

from tracker.base.opencv import cv2
from tracker.maths.compute.jit import f32
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample, sizes_apart

_TARGET_PIXELS = 12  # The target's size in the thumbnail.
_WIDEST, _TALLEST = 256, 160
_PIXELS_A_FRAME = 600  # A larger thumbnail is renewed less often, so that the cost does not grow with it.
_SHORTEST_LIFE = 12
_REACH = 12  # How far a look-alike may have moved, in the thumbnail's pixels.
_OWN_PLACE = 0.6  # In target sizes: what was this near to the target was the target.


class Snapshot:
    """The scene at a moment when the target's place in it was known."""

    def __init__(self, picture: Picture, pose: Pose) -> None:
        height, width, _ = picture.shape
        self.pose = pose
        self.step = step = max(math.sqrt(pose.w * pose.h) / _TARGET_PIXELS, 1.0)
        columns, rows = min(math.ceil(width / step), _WIDEST), min(math.ceil(height / step), _TALLEST)
        w, h = columns * step, rows * step
        self.left, self.top = max(min(pose.x - w / 2, width - w), 0), max(min(pose.y - h / 2, height - h), 0)
        self.thumbnail = np.empty((1, rows, columns), f32)
        sample(picture, Pose(self.left + w / 2, self.top + h / 2, w, h), self.thumbnail, 0, columns)
        self.life = max(self.thumbnail.size // _PIXELS_A_FRAME, _SHORTEST_LIFE)

    def showed(self, picture: Picture, pose: Pose, same: float) -> bool:
        """Whether something that correlates by `same` with what is at `pose` was there, beside the target."""
        step, (_, rows, columns) = self.step, self.thumbnail.shape
        x, y = (pose.x - self.left) / step, (pose.y - self.top) / step
        if not (0 <= x <= columns and 0 <= y <= rows) or sizes_apart(self.pose, pose) < _OWN_PLACE:
            return False
        width, height = (
            min(max(round(1.2 * side / step), 4), 4 * _TARGET_PIXELS) for side in (pose.w, pose.h)
        )
        # Sampled on the thumbnail's own grid, a still object matches itself exactly.
        x, y = round(x - width / 2) + width / 2, round(y - height / 2) + height / 2
        now = np.empty((1, height, width), f32)
        sample(
            picture,
            Pose(self.left + x * step, self.top + y * step, width * step, height * step),
            now,
            0,
            width,
        )
        then = cv2.getRectSubPix(
            self.thumbnail[0], (width + 2 * _REACH, height + 2 * _REACH), (x - 0.5, y - 0.5)
        )
        scores = cv2.matchTemplate(then, now[0], cv2.TM_CCOEFF_NORMED)
        offsets = np.arange(-_REACH, _REACH + 1) * step
        own_rows = abs(pose.y + offsets - self.pose.y) < _OWN_PLACE * self.pose.h
        own_columns = abs(pose.x + offsets - self.pose.x) < _OWN_PLACE * self.pose.w
        scores[own_rows[:, None] & own_columns] = 0
        return bool(scores.max() > same)
