"""Copies of the latest frames, so that a target can start on the frame that a late detection belongs to."""

from collections import deque

import numpy as np

_MOST_BYTES = 256 * 2**20
FIRST_AGE = 15  # The age that is allowed for until a detector's first answer shows how late it is.


class RecentFrames:
    """It costs nothing while `age` is 0.

    Attributes:
        age: How late detections are. Twice as many frames are kept, since a detector's delay varies.
    """

    def __init__(self) -> None:
        self.age = FIRST_AGE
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
