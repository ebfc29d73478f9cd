"""Which of a detector's boxes is which target, and when a target that it no longer sees has gone."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tracker.base.box import Box, as_box, as_numbers
from tracker.base.errors import InputError
from tracker.base.limits import MAX_TARGETS
from tracker.engine.query import look_at
from tracker.engine.target import Target
from tracker.maths.features.patch import sizes_apart

_REACH = 1.0  # Target sizes within which a detection may be a target that is being followed.
_LOST_REACH, _REACH_GROWTH = 4.0, 0.15  # A lost one may be this far off, or this much further each frame.
_RESIZED = 0.4  # The cost of each side's being longer or shorter by a factor of e.
_UNLIKE = 0.6  # The cost of a detection that looks nothing like the target.
_MOST_COST = 1.3
_COVERED = 0.2  # The share of a box that another must overlap.
_FEWEST_FRAMES = 15  # A detector that runs on every frame misses a hidden target many times over.


@dataclass(slots=True)
class Attendance:
    """How often the detector has seen a target, and the calls and frames since it last did."""

    hits: int = 1
    misses: int = 0
    frames: int = 0

    def ends_with_a_miss(self, lost: bool) -> bool:
        """Whether one more miss retires it. One that was seldom seen may never have been there."""
        return self.misses >= (2 if lost else min(self.hits + 1, 4)) and self.frames >= _FEWEST_FRAMES


def read_detections(detections: Any) -> list[Box]:
    """Read rows of (x, y, w, h), or anything whose `xyxy` has rows of corners."""
    rows = getattr(detections, "xyxy", detections)
    if not isinstance(rows, Iterable) or isinstance(rows, str | bytes | Mapping):
        raise InputError(f"detections must be a list of boxes (x, y, w, h), not {reprlib.repr(detections)}")
    boxes: list[Box] = []
    for number, row in enumerate(rows):
        if number == MAX_TARGETS:
            raise InputError(f"there are more than {MAX_TARGETS} detections, which is the limit")
        values = as_numbers(row, 4, f"detection {number}")
        boxes.append(as_box(values if rows is detections else Box.from_xyxy(*values)))
    return boxes


def pair_up(targets: Mapping[int, Target], frame: np.ndarray, boxes: list[Box], age: int) -> dict[int, int]:
    """The id of the target that each box belongs to, by the box's place in the list, where it has one."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and most programs have no detector.

    costs = np.reshape(
        [_costs(target, frame, boxes, age) for target in targets.values()], (len(targets), len(boxes))
    )
    ids, pairs = list(targets), zip(*linear_sum_assignment(costs.clip(max=_MOST_COST)), strict=True)
    return {int(column): ids[row] for row, column in pairs if costs[row, column] < _MOST_COST}


def crowded(boxes: list[Box]) -> np.ndarray:
    """For each box, whether another overlaps so much of it that it may show the other's object."""
    corners = np.reshape([box.xyxy for box in boxes], (-1, 4))
    starts, ends = corners[:, :2], corners[:, 2:]
    shared = (np.minimum(ends, ends[:, None]) - np.maximum(starts, starts[:, None])).clip(0).prod(axis=2)
    return (shared > _COVERED * shared.diagonal()[:, None]).sum(axis=1) > 1


def _costs(target: Target, frame: np.ndarray, boxes: list[Box], age: int) -> list[float]:
    """How badly each box fits a target's place and size at the time, and its look."""
    query, state = target.query(frame), target.state
    (then, _), now, loss = state.trail.back(age), state.trail.last, state.loss
    reach = min(_REACH + _REACH_GROWTH * loss.age, _LOST_REACH) if loss else _REACH
    costs = []
    for box in boxes:
        pose = state.motion.moved_to(box).pose
        distance = min(sizes_apart(then, pose), sizes_apart(loss.last, pose) if loss else math.inf)
        cost = distance / reach + _RESIZED * (abs(math.log(pose.w / then.w)) + abs(math.log(pose.h / then.h)))
        if cost < _MOST_COST:
            target.rig.release_samples()
            place = now._replace(x=pose.x + now.x - then.x, y=pose.y + now.y - then.y)
            match = look_at(query._replace(expected=place, hinted=True), place)
            cost += _UNLIKE * min(1 - min(match.score, 1.0) + match.distance, 1.0)
        costs.append(cost)
    return costs
