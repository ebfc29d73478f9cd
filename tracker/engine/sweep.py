"""The order in which a frame is searched for a lost target."""

import functools
import math

from tracker.maths.features.patch import Pose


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


@functools.lru_cache(maxsize=256)  # A lost target asks for the same on every frame.
def _centres(point: float, most: float, length: int) -> tuple[list[float], float]:
    """The middles of equal parts of a length, nearest to a point first, and the size of a part."""
    count = math.ceil(length / most)
    middles = [(i + 0.5) * length / count for i in range(count)]
    return sorted(middles, key=lambda middle: abs(middle - point)), length / count
