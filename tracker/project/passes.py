"""One tracker's way along some frames, which can be left and taken up again."""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

from tracker.box import Box
from tracker.project.rows import blank_rows, mark_row
from tracker.trackers.result import Result


class Follower(Protocol):
    """What a pass needs of a tracker."""

    def init(self, frame: np.ndarray, box: Box) -> None: ...

    def update(self, frame: np.ndarray) -> Result: ...


NewTracker = Callable[[], Follower]


class Pass:
    """Goes through `frames`, forwards or backwards, and starts afresh on each frame that `starts` has.

    Attributes:
        rows: What it has found so far, in its own order.
        starts: None until they are known.
        done: How many frames it has been given.
    """

    def __init__(self, frames: range, starts: Mapping[int, Box] | None) -> None:
        self.frames = frames
        self.starts = starts
        self.rows = blank_rows(len(frames))
        self.done = 0
        self._tracker: Follower | None = None

    @property
    def left(self) -> range:
        """The frames still to come."""
        return self.frames[self.done :]

    def advance(self, image: np.ndarray, new_tracker: NewTracker) -> None:
        """Take the next frame."""
        assert self.starts is not None
        if self._tracker:
            result = self._tracker.update(image)
            self.rows[self.done] = (*result.box, result.confidence, result.found, 0.0, 0.0)
        if box := self.starts.get(self.frames[self.done]):
            tracker = self._tracker or new_tracker()
            tracker.init(image, box)
            if not self._tracker:
                self._tracker, self.rows[self.done] = tracker, mark_row(box)
        self.done += 1
        if not self.left:
            self._tracker = None
