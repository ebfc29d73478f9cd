"""A first box may hold a moving part and background. Which is the target shows when the part first moves."""

import numpy as np

from tracker.base.opencv import cv2
from tracker.engine.tuning import Tuning
from tracker.maths.features.patch import Pose
from tracker.maths.filters.background import CHANGE, SIDE, Background, Difference

_MOST_STIR = 0.05  # Of the surroundings. With more changed, the camera may be following the target.
_ARRIVED = 0.3  # The share of the part's new place that must have changed. An occluder changes only the old.
_WORST_FIT = 0.6  # The part's difference at its new place, as a share of that elsewhere.
_SHIFT_COST = 0.3  # Added to that share for each size that the part would have moved.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class FirstBox:
    """The first frame round the box, on the background's lattice."""

    def __init__(self, pose: Pose, background: Background, tuning: Tuning) -> None:
        self._pose, self._tuning = pose, tuning
        self._colours, self._lattice = background.colours.copy(), background.lattice.item()

    def moving_part(self, seen: Difference, pose: Pose) -> Pose | None:
        """The first box as carried by a part that has left the filter at `pose`."""
        step_x, step_y, column, row, *_ = seen.lattice.item()
        if (step_x, step_y) != self._lattice[:2]:
            return None
        w, h = self._pose.w / step_x, self._pose.h / step_y
        left, top = round(self._pose.x / step_x - column - w / 2), round(self._pose.y / step_y - row - h / 2)
        width, height = round(w), round(h)
        if min(left, top) < 0 or max(left + width, top + height) > SIDE or min(width, height) < 4:
            return None
        (first, now, changed), box = self._compare(seen), np.s_[top : top + height, left : left + width]
        if not 0 < changed[box].mean() <= 0.5:  # Nothing has changed, or all of it has.
            return None
        if changed.sum() - changed[box].sum() > _MOST_STIR * changed.size:
            return None
        part = changed[box] * np.outer(*(np.hanning(n + 2)[1:-1] for n in (height, width))).astype(np.float32)
        cost, arrived = _cost_of_shifts(first[:, *box], now, part, changed)
        shifts = np.hypot(*np.ogrid[-top : len(cost) - top, -left : cost.shape[1] - left]) / np.sqrt(w * h)
        dragged = np.subtract(pose[:2], self._pose[:2]) / (step_x, step_y)
        followed = np.clip([top + round(dragged[1]), left + round(dragged[0])], 0, np.subtract(cost.shape, 1))
        # The part must fit far better than it does where it was, where the filter went, and just anywhere.
        cost = cost / (min(cost[top, left], cost[*followed], np.median(cost)) + 1e-9)
        cost[~arrived] = np.inf
        y, x = divmod(int(np.argmin(cost + _SHIFT_COST * shifts)), cost.shape[1])
        if cost[y, x] > _WORST_FIT or shifts[y, x] < self._tuning.near / 4:
            return None
        return self._pose._replace(x=self._pose.x + (x - left) * step_x, y=self._pose.y + (y - top) * step_y)

    def uncover(self, seen: Difference, pose: Pose, background: Background) -> None:
        """Take the whole scene for background, with the first frame's in place of the part at `pose`."""
        (first, now, changed), (step_x, step_y, column, row, *_) = self._compare(seen), seen.lattice.item()
        rows, columns = np.ogrid[row : row + SIDE, column : column + SIDE]
        box = (abs((rows + 0.5) * step_y - pose.y) < pose.h / 2) & (
            abs((columns + 0.5) * step_x - pose.x) < pose.w / 2
        )
        background.colours[:] = np.where(box & changed, first, now).reshape(seen.colours.shape)
        background.known[:], background.lattice[:] = 1, seen.lattice

    def _compare(self, seen: Difference) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first frame and this one on this one's lattice, and where they differ."""
        now, (_, _, column, row, *_) = seen.colours.reshape(-1, SIDE, SIDE), seen.lattice.item()
        rows, columns = np.add.outer((row - self._lattice[3], column - self._lattice[2]), np.arange(SIDE))
        first = self._colours.reshape(now.shape).take(rows, 1, mode="wrap").take(columns, 2, mode="wrap")
        return first, now, np.abs(now - first).max(axis=0) > 1.5 * CHANGE


def _cost_of_shifts(
    box: np.ndarray, now: np.ndarray, part: np.ndarray, changed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The squared difference of the weighted `part` of `box` from each place in `now`, and if it changed."""
    mask = np.sqrt(np.maximum(part, 0.1 * cv2.dilate(part, _NEIGHBOURS)))  # Its rim shows where it ends.
    planes = zip(now, np.ascontiguousarray(box), strict=True)
    cost = np.sum([cv2.matchTemplate(plane, old, cv2.TM_SQDIFF, mask=mask) for plane, old in planes], axis=0)
    arrived = cv2.matchTemplate(changed.astype(np.float32), part, cv2.TM_CCORR) > _ARRIVED * part.sum()
    return cost, arrived
