"""Where the target is: its pose, the limits to that, and the box that is reported."""

import math

from tracker.base.box import Box, box_round
from tracker.maths.features.patch import Pose

_SMALLEST_SIDE = 6.0  # Pixels. A smaller target is followed together with its surroundings.
_ROUNDING = 0.005  # Pixels. Ignoring less than this keeps the box exactly still on identical frames.
_CREEP = 0.01  # Box sides a frame. Anything slower is not going anywhere.


class Motion:
    """The pose is the box, but no smaller than can be followed.

    Attributes:
        ahead: The centre that is forecast for the next frame.
    """

    def __init__(self, box: Box, width: int, height: int, angle: float = 0.0) -> None:
        x, y = box.center
        w, h = (box.h, box.w) if abs(math.sin(angle)) > abs(math.cos(angle)) else (box.w, box.h)
        self.width, self.height, self.box = width, height, box
        self.pose = Pose(x, y, max(w, _SMALLEST_SIDE), max(h, _SMALLEST_SIDE), angle)
        self.ahead, self.velocity = (x, y), (0.0, 0.0)
        self._shares = w / self.pose.w, h / self.pose.h
        self._widest, self._tallest = max(width, self.pose.w), max(height, self.pose.h)
        # The centre stays in the frame, or no further out than the user put it.
        self._bounds = min(x, 0.0), min(y, 0.0), max(x, float(width)), max(y, float(height))

    def moved_to(self, box: Box) -> "Motion":
        """A motion at rest in a given box, at this one's angle."""
        return Motion(box, self.width, self.height, self.pose.angle)

    def expected(self, lead: bool, hint: list[float] | None) -> Pose:
        """Where to search next."""
        x, y, w, h, angle = self.pose
        if hint or lead:
            x, y = self.inside(*(hint or self.ahead))
        return Pose(x, y, w, h, angle)

    def move(self, x: float, y: float, w: float, h: float, angle: float) -> None:
        """Go to a new pose, within the limits."""
        old = self.pose
        if (
            abs(x - old.x) + abs(y - old.y) + abs(w - old.w) + abs(h - old.h) + abs(angle - old.angle) * w
            < _ROUNDING
        ):
            self.ahead = old.x, old.y
            return
        if not (_SMALLEST_SIDE <= w <= self._widest and _SMALLEST_SIDE <= h <= self._tallest):
            w, h = old.w, old.h
        self.pose = Pose(*self.inside(x, y), w, h, angle)
        self.box = self.box_of(self.pose)

    def box_of(self, pose: Pose) -> Box:
        """The upright box round the ellipse that fills a pose, so a ball's box does not grow as it turns."""
        w, h = pose.w * self._shares[0], pose.h * self._shares[1]
        if pose.angle:
            cos, sin = math.cos(pose.angle), math.sin(pose.angle)
            w, h = math.hypot(w * cos, h * sin), math.hypot(w * sin, h * cos)
        return box_round(pose.x, pose.y, w, h)

    def is_leaving(self, pose: Pose, share: float) -> bool:
        """Whether more than that share of a box is past an edge of the frame, and moving out."""
        (vx, vy), (x, y, w, h, _), reach = self.velocity, pose, 0.5 - share
        return ((x if vx < 0 else self.width - x) < reach * w and abs(vx) > _CREEP * w) or (
            (y if vy < 0 else self.height - y) < reach * h and abs(vy) > _CREEP * h
        )

    def depth(self, pose: Pose) -> float:
        """How many box sides a pose's centre is from the nearest edge of the frame."""
        return min(min(pose.x, self.width - pose.x) / pose.w, min(pose.y, self.height - pose.y) / pose.h)

    def inside(self, x: float, y: float) -> tuple[float, float]:
        """The nearest point that a centre may be at."""
        left, top, right, bottom = self._bounds
        return (
            left if x < left else right if x > right else x,
            top if y < top else bottom if y > bottom else y,
        )
