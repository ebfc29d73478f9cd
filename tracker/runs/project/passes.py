"""One tracker's way along some frames, which can be left and taken up again."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from tracker.base.box import Box
from tracker.engine.result import Result
from tracker.results.table import TURN, blank_rows, mark_row, row_of


class Follower(Protocol):
    """What a pass needs of a tracker."""

    def init(self, frame: np.ndarray, box: Box) -> None: ...

    def update(self, frame: np.ndarray) -> Result: ...


NewTracker = Callable[[], Follower]


class Pass:
    """Goes through `frames`, forwards or backwards.

    Attributes:
        start: The frame from which it tracks, and the box there. Without one it only counts off its frames.
        waiting: Whether its start depends on a pass that has not ended.
        rows: What it has found so far, in its own order.
        done: How many frames it has been given.
    """

    def __init__(self, frames: range, box: Box | None = None) -> None:
        self.frames = frames
        self.start = box and (frames[0], box)
        self.waiting = box is None
        self.rows = blank_rows(len(frames))
        self.done = 0
        self._angle = 0.0
        self._tracker: Follower | None = None

    @property
    def left(self) -> range:
        """The frames still to come."""
        return self.frames[self.done :]

    def advance(self, image: np.ndarray, new_tracker: NewTracker) -> None:
        """Take the next frame."""
        if self._tracker is not None:
            result = self._tracker.update(image)
            self.rows[self.done] = (*row_of(result)[:TURN], 0.0)
            turn, self._angle = math.remainder(result.angle - self._angle, 360), result.angle
            # It belongs to the later of the two frames.
            self.rows[self.done - (self.frames.step < 0), TURN] = self.frames.step * turn
        elif self.start and self.start[0] == self.left[0]:
            tracker = new_tracker()
            tracker.init(image, self.start[1])
            self._tracker, self.rows[self.done] = tracker, mark_row(self.start[1])
        self.done += 1
        if not self.left:
            self._tracker = None
