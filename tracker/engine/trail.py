"""How the target has moved in the latest frames, for a box that arrives late."""

from collections import deque
from itertools import islice

from tracker.base.limits import MAX_AGE
from tracker.maths.features.patch import Pose


class Trail:
    """It holds steps and not places, so setting `last` to a corrected pose moves the whole trail."""

    def __init__(self, pose: Pose) -> None:
        self.last = pose
        self._steps: deque[tuple[Pose, Pose, bool]] = deque(maxlen=MAX_AGE)

    def extend(self, pose: Pose, found: bool) -> None:
        """Add a frame. While the target is lost, `pose` is where it is expected."""
        self._steps.append((self.last, pose, found))
        self.last = pose

    def back(self, age: int) -> tuple[Pose, bool]:
        """The pose that many frames ago, or as long ago as is known, and whether it was found ever since."""
        (x, y, w, h, angle), unbroken = self.last, True
        for before, after, found in islice(reversed(self._steps), age):
            x, y = x + before.x - after.x, y + before.y - after.y
            w, h, unbroken = w * before.w / after.w, h * before.h / after.h, unbroken and found
        return Pose(x, y, w, h, angle), unbroken
