"""Where the target is: its pose, its velocity, their limits, and the box that is reported."""

import math

from tracker.box import Box
from tracker.features.patch import Pose

_SMALLEST_SIDE = 6.0  # A smaller target is followed together with its surroundings.
_SMALLEST_SIZE = 8.0  # The size, √(wh), below which a target does not shrink.
_VELOCITY_RATE = 0.4


class Motion:
    """The pose keeps the shape that the model was learned with; the box keeps the shape that the user gave."""

    def __init__(self, box: Box, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.pose = Pose(*box.center, max(box.w, _SMALLEST_SIDE), max(box.h, _SMALLEST_SIDE))
        self.place(box)

    def place(self, box: Box) -> None:
        """Put the target exactly at a box."""
        _, _, w, h, angle = self.pose
        growth = math.sqrt(max(box.w, _SMALLEST_SIDE) * max(box.h, _SMALLEST_SIDE) / (w * h))
        self.pose = Pose(*box.center, w * growth, h * growth, angle)
        self.box = box
        w, h = _upright(self.pose)
        self._box_over_pose = box.w / w, box.h / h
        largest = min(max(self.width, box.w) / w, max(self.height, box.h) / h)
        self._least = min(self.pose.w, _SMALLEST_SIZE * math.sqrt(self.pose.w / self.pose.h))
        self._most = self.pose.w * max(largest, 1.0)
        # The centre stays in the frame, or no further out than the user put it.
        x, y = box.center
        self._bounds = min(x, 0.0), min(y, 0.0), max(x, float(self.width)), max(y, float(self.height))
        self.stop()

    def stop(self) -> None:
        """Forget the velocity."""
        self._vx = self._vy = 0.0

    def expected(self, momentum: float, hint: list[float] | None) -> Pose:
        """Where to search next."""
        x, y, w, h, angle = self.pose
        if hint is not None:
            return Pose(*self._inside(*hint), w, h, angle)
        return Pose(x + momentum * self._vx, y + momentum * self._vy, w, h, angle)

    def move(self, pose: Pose, *, steady: bool) -> None:
        """Go to a new pose, within the limits. Only a `steady` move counts as velocity."""
        x, y = self._inside(pose.x, pose.y)
        self._vx += _VELOCITY_RATE * (steady * (x - self.pose.x) - self._vx)
        self._vy += _VELOCITY_RATE * (steady * (y - self.pose.y) - self._vy)
        limit = min(max(pose.w, self._least), self._most) / pose.w
        resized = pose[2:] != self.pose[2:]
        self.pose = Pose(x, y, pose.w * limit, pose.h * limit, pose.angle)
        _, _, w, h = self.box
        if resized:
            w, h = _upright(self.pose)
            w, h = w * self._box_over_pose[0], h * self._box_over_pose[1]
        self.box = Box(x - w / 2, y - h / 2, w, h)

    def _inside(self, x: float, y: float) -> tuple[float, float]:
        left, top, right, bottom = self._bounds
        return min(max(x, left), right), min(max(y, top), bottom)


def _upright(pose: Pose) -> tuple[float, float]:
    """The width and height of the upright box round the ellipse that a pose holds."""
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    return math.hypot(pose.w * cos, pose.h * sin), math.hypot(pose.w * sin, pose.h * cos)
