"""Looking round a box for the target's grey pixels. If they fit better elsewhere, it may have slipped."""

import math
from collections import deque

import numpy as np

from tracker.base.box import Box, box_round
from tracker.base.opencv import cv2
from tracker.maths.features.frame import Picture
from tracker.runs.solving.continuity import best_elsewhere, grey

_SIZE = 18  # Pixels a side of a pattern.
_MIDDLE = 0.75  # The share of a box's sides that a pattern shows.
_REACH = 3 * _SIZE  # Such pixels that are searched on each side.
_SLACK = 5  # Those by which a match may be off, and still be the box's own.
_LAG = 3  # Looks since the recent pattern was taken. A slow slip needs that long to show.


class Patterns:
    """That of the mark, and that of what the box held a short while ago."""

    def __init__(self, picture: Picture, box: Box) -> None:
        aspect = min(max(math.sqrt(box.w / box.h), 0.4), 2.5)
        self._shape = round(_SIZE / aspect), round(_SIZE * aspect)
        self._marked = _middle(self._surroundings(picture, box))
        self._recent = deque([self._marked], maxlen=_LAG)

    def leads(self, picture: Picture, box: Box) -> tuple[float, float]:
        """For each of the two, its correlation in a box less its best elsewhere."""
        around = self._surroundings(picture, box)
        leads = self._lead(around, self._marked), self._lead(around, self._recent[0])
        self._recent.append(_middle(around))
        return leads

    def _lead(self, around: np.ndarray, pattern: np.ndarray) -> float:
        scores = cv2.matchTemplate(around, pattern, cv2.TM_CCOEFF_NORMED)
        near = slice(_REACH - _SLACK, _REACH + _SLACK + 1)
        own = float(scores[near, near].max())
        down, across = (2 * side // 3 for side in self._shape)
        return own - best_elsewhere(scores, _REACH, _REACH, down, across)

    def _surroundings(self, picture: Picture, box: Box) -> np.ndarray:
        rows, columns = (side + 2 * _REACH for side in self._shape)
        w, h = _MIDDLE * box.w * columns / self._shape[1], _MIDDLE * box.h * rows / self._shape[0]
        return grey(picture, box_round(*box.center, w, h), (rows, columns))


def _middle(around: np.ndarray) -> np.ndarray:
    return around[_REACH:-_REACH, _REACH:-_REACH].copy()
