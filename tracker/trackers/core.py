"""The tracker that users hold: it checks their input, and hands it to the frame step."""

from collections.abc import Iterable

import numpy as np

from tracker.box import BoxLike, as_box, as_numbers, check_overlap
from tracker.errors import StateError
from tracker.trackers.config import Config
from tracker.trackers.result import Inspection, Result
from tracker.trackers.target import Target


class Tracker:
    """Follows one object through a video. Make one with `create`.

    Frames are NumPy arrays, grey or in OpenCV's order (BGR, BGRA), of any real type and range; they are never
    changed or kept. Boxes are (x, y, w, h). One tracker serves one thread at a time.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._target: Target | None = None

    def init(self, frame: np.ndarray, box: BoxLike) -> None:
        """Start on a target, forgetting any earlier one."""
        self._target = Target(self._config, frame, as_box(box), self._target)

    def update(self, frame: np.ndarray, hint: Iterable[float] | None = None) -> Result:
        """Find the target in the next frame. With `hint`, an (x, y) centre, search there."""
        target = self._started("update")
        centre = None if hint is None else as_numbers(hint, 2, "the hint (x, y)")
        return target.update(target.format.read(frame), centre)

    def correct(self, frame: np.ndarray, box: BoxLike) -> None:
        """Move to a box in this frame, such as a detector's, keeping what has been learned."""
        target, box = self._started("correct"), as_box(box)
        image = target.format.read(frame)
        check_overlap(box, target.format.width, target.format.height)
        target.correct(image, box)

    def inspect(self) -> Inspection:
        """The latest search window, the learned template and the response map."""
        return self._started("inspect").model.inspect()

    def _started(self, method: str) -> Target:
        if self._target is None:
            raise StateError(f"{method} was called before init: call init(frame, box) first")
        return self._target
