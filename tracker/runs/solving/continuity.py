"""Noticing when the pixels in a tracker's box change at once, and finding where the old ones went.

That happens at a cut, when a page scrolls by whole lines, and when a camera jerks.
"""

import math

import numpy as np

from tracker.base.box import Box, iou
from tracker.base.opencv import cv2
from tracker.maths.compute.jit import f32
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample

_SIZE = 48  # A target of twice this many pixels or more is compared at a lower resolution.
_REACH = 4  # Target sizes that are searched on each side. After a cut the whole picture is.
_ZOOMS = 2 ** (np.arange(-8, 9) / 5)  # Those that are tried after a cut.
# A change is one less a correlation. Up to this much, two pictures show the same thing.
_SAME = 0.2
_ABRUPT = 30  # Times the usual change. Only a picture that is otherwise steady, as on a screen, can break so.
_MARGIN = 0.15  # By how much a match must beat the tracker's box, and the next best place.


class Continuity:
    """The grey pixels of the last box that was found."""

    def __init__(self, picture: Picture, box: Box) -> None:
        self._usual, self._found = _SAME / 2, True
        self._keep(picture, box)

    def check(self, picture: Picture, box: Box, found: bool, cut: bool) -> tuple[Box | None, bool]:
        """Take a tracker's answer for the next frame.

        Returns:
            Where the last pixels clearly are, if that is elsewhere, and whether they have vanished at once.
        """
        change = 1 - _correlation(self._pixels, grey(picture, _whole(box), self._pixels.shape))
        moved, broken = None, False
        if change > _SAME and (cut or (self._found and change > _SAME + 2 * self._usual)):
            place, match, lead = self._search(picture, cut)
            if 1 - match < min(_SAME, change - _MARGIN) and lead > _MARGIN:
                change, moved = 1 - match, None if found and iou(place, box) > 0.6 else place
            else:
                broken = cut or change > _SAME + _ABRUPT * self._usual
        self._found = found or moved is not None
        if self._found:
            self._usual += 0.2 * (change - self._usual)
            self._keep(picture, moved or box)
        return moved, broken

    def _keep(self, picture: Picture, box: Box) -> None:
        self._box, step = box, max(math.sqrt(box.w * box.h) // _SIZE, 1)
        self._pixels = grey(picture, _whole(box), (max(round(box.h / step), 4), max(round(box.w / step), 4)))

    def _search(self, picture: Picture, cut: bool) -> tuple[Box, float, float]:
        """The best place for the kept pixels, their correlation there, and its lead over the next best."""
        (height, width, _), (rows, columns), box = picture.shape, self._pixels.shape, _whole(self._box)
        reach = max(width, height) if cut else round(_REACH * math.sqrt(box.w * box.h))
        left, top, right, bottom = np.clip(
            np.add(box.xyxy, [-reach, -reach, reach, reach]), 0, [width, height] * 2
        )
        best = box, 0.0, 0.0
        for zoom in _ZOOMS.tolist() if cut else [1.0]:
            across, down = zoom * box.w / columns, zoom * box.h / rows
            w, h = int((right - left) / across), int((bottom - top) / down)
            if w < columns or h < rows or across < 0.5:
                continue
            area = grey(picture, Box(left, top, w * across, h * down), (h, w))
            scores = cv2.matchTemplate(area, self._pixels, cv2.TM_CCOEFF_NORMED)
            _, match, _, (x, y) = cv2.minMaxLoc(scores)
            if match > best[1]:
                place = (
                    float(left + x * across),
                    float(top + y * down),
                    zoom * self._box.w,
                    zoom * self._box.h,
                )
                best = Box(*place), match, match - best_elsewhere(scores, y, x, rows // 2, columns // 2)
        return best


def best_elsewhere(scores: np.ndarray, row: int, column: int, down: int, across: int) -> float:
    """The highest score that is more than so many rows or columns from a place. The nearer are erased."""
    scores[max(row - down, 0) : row + down + 1, max(column - across, 0) : column + across + 1] = 0
    return float(scores.max())


def _whole(box: Box) -> Box:
    """On whole pixels, fine print that has scrolled matches itself exactly."""
    return Box(round(box.x), round(box.y), max(round(box.w), 1), max(round(box.h), 1))


def grey(picture: Picture, box: Box, shape: tuple[int, ...]) -> np.ndarray:
    """What is in a box, as a grey picture of that shape."""
    patch = np.empty((1, *shape), f32)
    sample(picture, Pose.of(box), patch, 0, shape[1])
    return patch[0]


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Two blank pictures count as alike."""
    a, b, blank = (a - a.mean()).ravel(), (b - b.mean()).ravel(), 1e-5 * a.size
    return (float(a @ b) + blank) / math.sqrt((float(a @ a) + blank) * (float(b @ b) + blank))
