"""Where the target is: its pose, its velocity, their limits, and the box that is reported."""

import math

from tracker.box import Box
from tracker.features.patch import Pose

_SMALLEST_SIDE = 6.0  # A smaller target is followed together with its surroundings.
_SMALLEST_SIZE = 8.0  # The size, √(wh), below which a target does not shrink.
_VELOCITY_RATE = 0.4
_ROUNDING = 0.005  # Pixels. Ignoring less than this keeps the box exactly still on identical frames.


class Motion:
    """The pose keeps the shape that the model was learned with; the box, the shape that the user gave."""

    def __init__(self, box: Box, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.pose = Pose(*box.center, max(box.w, _SMALLEST_SIDE), max(box.h, _SMALLEST_SIDE))
        self.place(box)

    def place(self, box: Box) -> None:
        """Put the target exactly at a box."""
        _, _, w, h = self.pose
        growth = math.sqrt(max(box.w, _SMALLEST_SIDE) * max(box.h, _SMALLEST_SIDE) / (w * h))
        self.pose, self.box = Pose(*box.center, w * growth, h * growth), box
        self._placed = self.pose.w, box.w, box.h
        self._least = min(_SMALLEST_SIZE / math.sqrt(self.pose.w * self.pose.h), 1.0)
        self._most = max(min(self.width / box.w, self.height / box.h), 1.0)
        # The centre stays in the frame, or no further out than the user put it.
        x, y = box.center
        self._bounds = min(x, 0.0), min(y, 0.0), max(x, float(self.width)), max(y, float(self.height))
        self.stop()

    def stop(self) -> None:
        """Forget the velocity."""
        self._vx = self._vy = 0.0

    def expected(self, momentum: float, hint: list[float] | None) -> Pose:
        """Where to search next."""
        x, y, w, h = self.pose
        if hint is not None:
            return Pose(*self._inside(*hint), w, h)
        return Pose(x + momentum * self._vx, y + momentum * self._vy, w, h)

    def move(self, pose: Pose, *, steady: bool) -> None:
        """Go to a new pose, within the limits. Only a `steady` move counts as velocity."""
        if max(abs(pose.x - self.pose.x), abs(pose.y - self.pose.y), abs(pose.w - self.pose.w)) < _ROUNDING:
            self.stop()
            return
        x, y = self._inside(pose.x, pose.y)
        self._vx += _VELOCITY_RATE * (steady * (x - self.pose.x) - self._vx)
        self._vy += _VELOCITY_RATE * (steady * (y - self.pose.y) - self._vy)
        pose_w, box_w, box_h = self._placed
        zoom = min(max(pose.w / pose_w, self._least), self._most)
        self.pose = Pose(x, y, pose_w * zoom, pose.h * (pose_w * zoom / pose.w))
        w, h = box_w * zoom, box_h * zoom
        self.box = Box(x - w / 2, y - h / 2, w, h)

    def _inside(self, x: float, y: float) -> tuple[float, float]:
        left, top, right, bottom = self._bounds
        return min(max(x, left), right), min(max(y, top), bottom)
