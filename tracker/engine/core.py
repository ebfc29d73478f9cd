"""The tracker that users hold."""

from collections.abc import Iterable

import numpy as np

from tracker.base.box import BoxLike
from tracker.base.errors import StateError
from tracker.engine.config import Config
from tracker.engine.pair import start_target
from tracker.engine.result import Inspection, Result
from tracker.engine.target import LiveTarget


class Tracker:
    """Follows one object through a video. Make one with `create`.

    Frames are NumPy arrays, grey or in OpenCV's order (BGR, BGRA), of any real type and range; they are never
    changed or kept. Boxes are (x, y, w, h). One tracker serves one thread at a time.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._target: LiveTarget | None = None

    def init(self, frame: np.ndarray, box: BoxLike) -> None:
        """Start on a target, forgetting any earlier one."""
        self._target = start_target(self._config, frame, box, self._target)

    def update(self, frame: np.ndarray, hint: Iterable[float] | None = None) -> Result:
        """Find the target in the next frame. With `hint`, an (x, y) centre, search there."""
        return self._started("update").step(frame, hint)

    def correct(self, frame: np.ndarray, box: BoxLike, age: int = 0) -> None:
        """Move to a box, such as a detector's, keeping what has been learned.

        Args:
            frame: The latest frame, which `update` has had.
            box: The target, as (x, y, w, h).
            age: How many frames before `frame` the box was seen. It is carried on by the motion since.
        """
        self._started("correct").correct(frame, box, age)

    def inspect(self) -> Inspection:
        """The latest search window, the learned template and the response map."""
        return self._started("inspect").inspect()

    def _started(self, method: str) -> LiveTarget:
        if self._target is None:
            raise StateError(f"{method} was called before init: call init(frame, box) first")
        return self._target
