"""A first box may hold a moving part and scenery. Which is the target shows when the part first moves."""

import numpy as np

from tracker.base.opencv import cv2
from tracker.maths.features.patch import Pose, sizes_apart
from tracker.maths.filters.scenery import CHANGE, SIDE, Change, Plate

_LEAST_CHANGE = 1.5  # Points of the lattice, weighted towards the box's middle.
_MOST_CHANGE = 0.5  # Of the box. With more, it is the whole box that has changed.
_MOST_STIR = 0.04  # Of the surroundings. With more, the camera may be following the target.
_LEAST_SHIFT, _OVER = 0.2, 0.5  # Box sides: the least that a part must move, and the most that the box may.
_ARRIVED = 0.3  # The share of the part's new place that must have changed too. A cover changes only the old.
_WORST_FIT = 0.6  # The part's difference at its new place, as a share of that elsewhere.
_LAG = -0.2, 0.7  # The shares of the part's way that a box has gone, if it is being left behind.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Opening:
    """The first frame round the box, on the plate's lattice."""

    def __init__(self, pose: Pose, plate: Plate) -> None:
        self._pose, self._colours, self._lattice = pose, plate.colours.copy(), plate.lattice[0].item()

    def is_over(self, pose: Pose) -> bool:
        """Whether the box has moved, and so has shown what it holds."""
        return sizes_apart(self._pose, pose) > _OVER

    def moving_part(self, seen: Change, pose: Pose) -> tuple[Pose, np.ndarray] | None:
        """The first box as carried by a part that has left the filter at `pose`, and the scene without it."""
        step_x, step_y, column, row, pause = seen.lattice[0].item()
        if pause or (step_x, step_y) != self._lattice[:2]:
            return None
        w, h = self._pose.w / step_x, self._pose.h / step_y
        left, top = round(self._pose.x / step_x - column - w / 2), round(self._pose.y / step_y - row - h / 2)
        width, height = round(w), round(h)
        if min(left, top) < 0 or max(left + width, top + height) > SIDE or min(width, height) < 4:
            return None
        now, box = seen.colours.reshape(-1, SIDE, SIDE), np.s_[top : top + height, left : left + width]
        first = np.roll(
            self._colours.reshape(now.shape), (self._lattice[3] - row, self._lattice[2] - column), (1, 2)
        )
        changed = np.abs(now - first).max(axis=0) > 1.5 * CHANGE
        part = changed[box] * np.outer(*(np.hanning(n + 2)[1:-1] for n in (height, width))).astype(np.float32)
        if part.sum() < _LEAST_CHANGE or changed[box].mean() > _MOST_CHANGE:
            return None
        if changed.sum() - changed[box].sum() > _MOST_STIR * changed.size:
            return None
        cost, arrived = _cost_of_shifts(first[:, *box], now, part, changed)
        shifts = np.hypot(*np.ogrid[-top : len(cost) - top, -left : cost.shape[1] - left]) / np.sqrt(w * h)
        dragged = np.subtract(pose[:2], self._pose[:2]) / (step_x, step_y)
        followed = np.clip([top + round(dragged[1]), left + round(dragged[0])], 0, np.subtract(cost.shape, 1))
        # The part must fit far better than it does where it was, where the filter went, and just anywhere.
        cost = cost / (min(cost[top, left], cost[*followed], np.median(cost)) + 1e-9)
        y, x = map(
            int,
            np.unravel_index(np.where(arrived, cost + _LEAST_SHIFT * shifts, np.inf).argmin(), cost.shape),
        )
        way = np.array([x - left, y - top])
        if not arrived[y, x] or cost[y, x] > _WORST_FIT or shifts[y, x] < _LEAST_SHIFT:
            return None
        # The hole that a part leaves looks like a part that moves the other way, but does not drag the box.
        if not _LAG[0] < way @ dragged / (way @ way) < _LAG[1]:
            return None
        moved = self._pose._replace(x=self._pose.x + (x - left) * step_x, y=self._pose.y + (y - top) * step_y)
        covered = np.zeros_like(changed)
        covered[y : y + height, x : x + width] = cv2.dilate(changed[box].astype(np.uint8), _NEIGHBOURS)
        return moved, np.where(covered & changed, first, now).reshape(seen.colours.shape)


def _cost_of_shifts(
    box: np.ndarray, now: np.ndarray, part: np.ndarray, changed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The squared difference of the weighted `part` of `box` from each place in `now`, and if it changed."""
    mask = np.sqrt(np.maximum(part, 0.1 * cv2.dilate(part, _NEIGHBOURS)))  # Its rim shows where it ends.
    planes = zip(now, np.ascontiguousarray(box), strict=True)
    cost = np.sum([cv2.matchTemplate(plane, old, cv2.TM_SQDIFF, mask=mask) for plane, old in planes], axis=0)
    arrived = cv2.matchTemplate(changed.astype(np.float32), part, cv2.TM_CCORR) > _ARRIVED * part.sum()
    return cost, arrived
