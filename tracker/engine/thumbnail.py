"""A small grey picture of the scene round the target, to tell whether a distractor was there all along."""

import math
from typing import NamedTuple

import numpy as np

from tracker.base.opencv import cv2
from tracker.maths.compute.jit import f32, kernel
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample

_TARGET_PIXELS = 10  # The target's size in the thumbnail.
_SIDE = 144  # The most pixels each way.
_FIELDS = [(name, float) for name in ("left", "top", "step", "x", "y")] + [("rows", int), ("columns", int)]


class Thumbnail(NamedTuple):
    """Room for the pixels, and one record: their place in the frame, the target's centre, and their shape."""

    pixels: np.ndarray
    place: np.ndarray


def empty_thumbnail() -> Thumbnail:
    """For `take_thumbnail` to fill."""
    return Thumbnail(np.zeros(_SIDE * _SIDE, f32), np.zeros(1, _FIELDS))


@kernel
def take_thumbnail(picture: Picture, pose: Pose, thumbnail: Thumbnail) -> None:
    """Keep the scene round a target that is at `pose`."""
    (height, width, _), place = picture.shape, thumbnail.place[0]
    step = max(math.sqrt(pose.w * pose.h) / _TARGET_PIXELS, 1.0)
    columns, rows = min(math.ceil(width / step), _SIDE), min(math.ceil(height / step), _SIDE)
    w, h = columns * step, rows * step
    place.left, place.top = (
        max(min(pose.x - w / 2, width - w), 0.0),
        max(min(pose.y - h / 2, height - h), 0.0),
    )
    place.step, place.x, place.y, place.rows, place.columns = step, pose.x, pose.y, rows, columns
    pixels = thumbnail.pixels[: rows * columns].reshape(1, rows, columns)
    sample(picture, Pose(place.left + w / 2, place.top + h / 2, w, h, 0.0), pixels, 0, columns)


def correlation_before(thumbnail: Thumbnail, picture: Picture, pose: Pose, near: float) -> float:
    """The best correlation of what is at `pose` with what the thumbnail has within a size of there.

    What was within `near` box sides of the target was the target, and does not count.
    """
    left, top, step, target_x, target_y, rows, columns = thumbnail.place.item()
    x, y = (pose.x - left) / step, (pose.y - top) / step
    offsets = np.arange(-_TARGET_PIXELS, _TARGET_PIXELS + 1) * step
    if (
        not (0 <= x <= columns and 0 <= y <= rows)
        or math.dist(pose[:2], (target_x, target_y)) < near * offsets[-1]
    ):
        return 0.0
    width, height = (min(round(side / step) + 2, _SIDE) for side in (pose.w, pose.h))
    # Sampled on the thumbnail's own grid, a still object matches itself exactly.
    x, y = round(x - width / 2) + width / 2, round(y - height / 2) + height / 2
    now = np.empty((1, height, width), f32)
    sample(picture, Pose(left + x * step, top + y * step, width * step, height * step), now, 0, width)
    pixels, margin = thumbnail.pixels[: rows * columns].reshape(rows, columns), 2 * _TARGET_PIXELS
    then = cv2.getRectSubPix(pixels, (width + margin, height + margin), (x - 0.5, y - 0.5))
    scores = cv2.matchTemplate(then, now[0], cv2.TM_CCOEFF_NORMED)
    own_rows = abs(pose.y + offsets - target_y) < near * pose.h
    scores[own_rows[:, None] & (abs(pose.x + offsets - target_x) < near * pose.w)] = 0
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    # Correlation is blind to contrast, and would take any faint blotch for a bright ball.
    a, b = now.std(), then[row : row + height, column : column + width].std()
    return float(scores[row, column] * 2 * a * b / (a * a + b * b + 1e-9))
