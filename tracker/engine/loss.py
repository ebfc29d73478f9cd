"""The search for a lost target: where to look next, and which distractors are known."""

import math

from tracker.engine.decide import Candidate
from tracker.maths.features.patch import Pose, sizes_apart

_PAGE = 40  # Box sides across the largest part of the frame whose colours are mapped at once.


class Sweep:
    """Tiles of at most a given size that cover the frame, numbered in widening rings round a point."""

    def __init__(self, centre: Pose, w: float, h: float, width: int, height: int) -> None:
        self._xs, self.w = _centres(centre.x, w, width)
        self._ys, self.h = _centres(centre.y, h, height)

    def __len__(self) -> int:
        return len(self._xs) * len(self._ys)

    def centre(self, number: int) -> tuple[float, float]:
        """The middle of a tile. After the last, the numbers start again."""
        number, shorter = number % len(self), min(len(self._xs), len(self._ys))
        ring = math.isqrt(number)
        if ring < shorter:
            place = number - ring * ring
            column, row = (ring, place) if place <= ring else (place - ring - 1, ring)
        else:  # The rings have reached both sides of the frame, and go on as lines.
            column, row = divmod(number, shorter)[:: 1 if len(self._xs) > shorter else -1]
        return self._xs[column], self._ys[row]


def _centres(point: float, most: float, length: int) -> tuple[list[float], float]:
    """The middles of equal parts of a length, nearest to a point first, and the size of a part."""
    count = math.ceil(length / most)
    middles = [(i + 0.5) * length / count for i in range(count)]
    return sorted(middles, key=lambda middle: abs(middle - point)), length / count


class Loss:
    """One search, from the frame in which the target was lost.

    Attributes:
        last: Where the target was last found.
        left: Whether it went out by an edge of the frame.
        age: The frames for which it has been lost.
        turns: Those of them in which the whole frame was searched a little further.
    """

    def __init__(self, last: Pose, left: bool, across: float, down: float, width: int, height: int) -> None:
        """The search window is `across` by `down` boxes."""
        self.last, self.left, self.age, self.turns = last, left, 0, 0
        # Windows overlap by most of a box, so that one of them holds the target nearly whole.
        w, h = last.w * max(across - 1, across * 0.72), last.h * max(down - 1, down * 0.72)
        self.windows = Sweep(last, w, h, width, height)
        self.pages = Sweep(last, last.w * _PAGE, last.h * _PAGE, width, height)
        self._distractors: list[Pose] = []

    def advance(self, rejected: list[Candidate], had_turn: bool) -> None:
        """End a frame in which none of these was the target. Each known distractor keeps its latest place."""
        self.age += 1
        self.turns += had_turn
        for pose in (candidate.pose for candidate in rejected if candidate.evidence.distractor):
            self._distractors = [pose, *(old for old in self._distractors if sizes_apart(old, pose) > 1)]

    def is_distractor(self, pose: Pose, distance: float) -> bool:
        """Whether a known distractor is within a size of a place, and nearer than `distance` sizes."""
        return any(sizes_apart(old, pose) < min(distance, 1.0) for old in self._distractors)
