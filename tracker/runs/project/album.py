"""Recognising a target by its grey pixels, where its colours tell little, as a face's do in dim light."""

import math
from collections import deque

import numpy as np

from tracker.base.box import Box, box_round
from tracker.base.opencv import cv2
from tracker.maths.features.frame import Picture
from tracker.runs.project.continuity import best_elsewhere, grey

_SIZE = 18  # Pixels of a snapshot, which shows the middle three quarters of a box.
_REACH = 96  # Such pixels that are searched on each side: four target sizes.
_KEPT, _BETWEEN = 4, 18  # Snapshots beside the mark's, and the least frames from one to the next.
_ALIKE, _LEAD = 0.55, 0.15  # The correlation of a match, and its lead over every other place.


class Album:
    """Snapshots of the mark, and of what a pass has lately had in its box."""

    def __init__(self, picture: Picture, box: Box) -> None:
        aspect = min(max(math.sqrt(box.w / box.h), 0.4), 2.5)
        self._shape = round(_SIZE / aspect), round(_SIZE * aspect)
        self._marked = 0, self._cut(picture, box, 0)
        self._recent: deque[tuple[int, np.ndarray]] = deque(maxlen=_KEPT)

    def recognise(self, picture: Picture, box: Box, frame: int) -> float:
        """The frame of the oldest snapshot that matches the box, and nothing else round it, or else NaN."""
        snapshots, inside = [self._marked, *self._recent], self._cut(picture, box, _SIZE // 3)
        if frame >= snapshots[-1][0] + _BETWEEN:
            self._recent.append((frame, self._cut(picture, box, 0)))
        around = None
        for taken, snapshot in snapshots:
            own = float(cv2.matchTemplate(inside, snapshot, cv2.TM_CCOEFF_NORMED).max())
            if own > _ALIKE and (frame >= taken + _BETWEEN or not taken):
                around = self._cut(picture, box, _REACH) if around is None else around
                others = cv2.matchTemplate(around, snapshot, cv2.TM_CCOEFF_NORMED)
                down, across = (2 * side // 3 for side in self._shape)
                if own > best_elsewhere(others, _REACH, _REACH, down, across) + _LEAD:
                    return taken
        return math.nan

    def _cut(self, picture: Picture, box: Box, margin: int) -> np.ndarray:
        rows, columns = (side + 2 * margin for side in self._shape)
        w, h = 0.75 * box.w * columns / self._shape[1], 0.75 * box.h * rows / self._shape[0]
        return grey(picture, box_round(*box.center, w, h), (rows, columns))
