"""One tracker's way along some frames, which can be left and taken up again."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from tracker.base.box import Box
from tracker.engine.result import Result
from tracker.results.table import TURN, blank_rows, mark_row, row_of
from tracker.runs.project.verdict import BROKEN, LIKENESS, SIGNS

if TYPE_CHECKING:
    from tracker.runs.project.lookout import Lookout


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
        signs: For a pass from a mark, what its `Lookout` noted on each frame.
        size: The picture's width and height, once it has begun.
        done: How many frames it has been given.
    """

    def __init__(self, frames: range, box: Box | None = None) -> None:
        self.frames = frames
        self.start = box and (frames[0], box)
        self.waiting = box is None
        self.rows = blank_rows(len(frames))
        self.signs = np.zeros((len(frames) if box else 0, len(SIGNS)))
        self.size = 0, 0
        self.done = 0
        self._angle = 0.0
        self._running: tuple[Follower, Lookout] | None = None

    @property
    def left(self) -> range:
        """The frames still to come."""
        return self.frames[self.done :]

    def advance(self, image: np.ndarray, new_tracker: NewTracker) -> None:
        """Take the next frame."""
        if self._running:
            self._follow(image, *self._running)
        elif self.start and self.start[0] == self.left[0]:
            from tracker.runs.project.lookout import Lookout  # only here, so that exporting needs no numba

            tracker, box = new_tracker(), self.start[1]
            tracker.init(image, box)
            self._running = tracker, Lookout(image, box, marked=bool(len(self.signs)))
            self.rows[self.done], self.size = mark_row(box), (image.shape[1], image.shape[0])
            self.signs[:1, LIKENESS] = 1
        self.done += 1
        if not self.left:
            self._running = None

    def _follow(self, image: np.ndarray, tracker: Follower, lookout: "Lookout") -> None:
        result = tracker.update(image)
        moved, signs = lookout.check(image, result.box, result.found)
        self.signs[self.done : self.done + 1] = signs
        turn, self._angle = math.remainder(result.angle - self._angle, 360), result.angle
        if moved:
            tracker.init(image, moved)
            result, self._angle = Result(moved, 0.5 if signs[BROKEN] else 1.0, True), 0.0
        self.rows[self.done] = (*row_of(result)[:TURN], 0.0)
        # It belongs to the later of the two frames.
        self.rows[self.done - (self.frames.step < 0), TURN] = self.frames.step * turn
