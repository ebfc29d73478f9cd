"""Which of a detector's boxes is which target, and when a target that it no longer sees has gone."""

import reprlib
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tracker.base.box import Box, as_box, as_numbers, box_round
from tracker.base.errors import InputError
from tracker.base.limits import MAX_TARGETS
from tracker.engine.decide import resemblance
from tracker.engine.multi.matching import MISMATCH, best_pairs, misfits
from tracker.engine.query import look_at
from tracker.engine.state import pose_of
from tracker.engine.target import LiveTarget

_MOST_COST = 1.3  # A detection that is one size from a followed target costs 1.
_COVERED = 0.2  # The share of a box that another must overlap.
_FEWEST_FRAMES = 15  # A detector that runs on every frame misses a hidden target many times over.
_MOST_BYTES = 256 * 2**20


@dataclass(slots=True)
class Attendance:
    """How often the detector has seen a target, and the calls and frames since it last did.

    A target that is `on_trial` is followed but not reported, until the detector sees it again.
    """

    hits: int = 1
    misses: int = 0
    frames: int = 0
    on_trial: bool = False

    def ends_with_a_miss(self, lost: bool) -> bool:
        """Whether one more miss retires it. One that was seldom seen may never have been there."""
        patience = 2 if lost else min(self.hits + 1, 4)
        return (self.on_trial and self.misses > 0) or (
            self.misses >= patience and self.frames >= _FEWEST_FRAMES
        )


class RecentFrames:
    """Copies of the latest frames, so that a late detection can start a target on its own frame.

    Attributes:
        age: How late detections are. Twice as many frames are kept, since a detector's delay varies.
    """

    def __init__(self) -> None:
        self.age = _FEWEST_FRAMES  # Until a first answer shows how late the detector is.
        self._frames: deque[np.ndarray] = deque()

    def add(self, frame: np.ndarray) -> None:
        """Take the next frame."""
        frames = self._frames
        if not self.age or not isinstance(frame, np.ndarray):
            frames.clear()
            return
        if frames and frames[-1].shape != frame.shape:
            frames.clear()
        frames.append(frame.copy())
        while len(frames) > 2 * self.age + 1 or len(frames) * frame.nbytes > _MOST_BYTES:
            frames.popleft()

    def since(self, age: int, latest: np.ndarray) -> list[np.ndarray]:
        """The frames from `age` before `latest`, or from as near to that as is kept, up to `latest`."""
        earlier = [frame for frame in self._frames if frame.shape == latest.shape]
        return [*earlier[-1 - age : -1], latest]


def read_detections(detections: Any) -> list[Box]:
    """As `read_boxes`, but each must have an area."""
    return [as_box(box) for box in read_boxes(detections)]


def read_boxes(detections: Any) -> list[Box]:
    """Read rows of (x, y, w, h), or anything whose `xyxy` has rows of corners."""
    rows = getattr(detections, "xyxy", detections)
    if not isinstance(rows, Iterable) or isinstance(rows, str | bytes | Mapping):
        raise InputError(f"detections must be a list of boxes (x, y, w, h), not {reprlib.repr(detections)}")
    boxes: list[Box] = []
    for number, row in enumerate(rows):
        if number == MAX_TARGETS:
            raise InputError(f"there are more than {MAX_TARGETS} detections, which is the limit")
        values = as_numbers(row, 4, f"detection {number}")
        boxes.append(Box(*values) if rows is detections else Box.from_xyxy(*values))
    return boxes


def pair_up(
    targets: Mapping[int, LiveTarget], frame: np.ndarray, boxes: list[Box], age: int
) -> dict[int, int]:
    """The id of the target that each box belongs to, by the box's place in the list, where it has one."""
    costs = np.reshape(
        [_costs(target, frame, boxes, age) for target in targets.values()], (len(targets), len(boxes))
    )
    ids = list(targets)
    return {column: ids[row] for row, column in best_pairs(costs, _MOST_COST)}


def crowded(boxes: list[Box]) -> np.ndarray:
    """For each box, whether another overlaps so much of it that it may show the other's object."""
    corners = np.reshape([box.xyxy for box in boxes], (-1, 4))
    starts, ends = corners[:, :2], corners[:, 2:]
    shared = (np.minimum(ends, ends[:, None]) - np.maximum(starts, starts[:, None])).clip(0).prod(axis=2)
    return (shared > _COVERED * shared.diagonal()[:, None]).sum(axis=1) > 1


def _costs(target: LiveTarget, frame: np.ndarray, boxes: list[Box], age: int) -> np.ndarray:
    """How badly each box fits a target's place and size at the time, and its appearance."""
    query, state = target.query(target.format.read(frame)), target.state
    (then, _), (now, _), lost_for = state.back(age), state.back(0), state.lost_for
    tuning = target.rig.parts.tuning
    # A lost target may be further off with each frame.
    reach = 1 + (tuning.reach - 1) * min(lost_for / tuning.coast, 1)
    places = np.array([box_round(*pose[:4]) for pose in (then, state.pose if lost_for else then)])
    costs = misfits(places[:, None], np.reshape(boxes, (1, -1, 4)), reach).min(axis=0)
    for number, pose in enumerate(pose_of(box, now.angle) for box in boxes):
        if costs[number] < _MOST_COST:
            target.rig.release_samples()
            place = now._replace(x=pose.x + now.x - then.x, y=pose.y + now.y - then.y)
            match = look_at(query._replace(expected=place, hinted=True), place).evidence
            unlike = min(1 - resemblance(tuning, match) + match.distance, 1.0)
            weight = 2 if lost_for else 1  # A lost target has little else to go by.
            costs[number] += MISMATCH * unlike * weight
    return costs
