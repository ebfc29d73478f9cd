"""Rectangles and colour order, as other libraries have them."""

import math
from typing import NamedTuple

import numpy as np


class point(NamedTuple):
    x: float
    y: float


class drectangle:
    """The corners of a rectangle, read through methods as in dlib."""

    def __init__(self, left: float, top: float, right: float, bottom: float) -> None:
        self._corners = left, top, right, bottom

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._corners}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, drectangle) and self._corners == other._corners

    def left(self) -> float:
        return self._corners[0]

    def top(self) -> float:
        return self._corners[1]

    def right(self) -> float:
        return self._corners[2]

    def bottom(self) -> float:
        return self._corners[3]

    def is_empty(self) -> bool:
        return self.right() < self.left() or self.bottom() < self.top()

    def width(self) -> float:
        return 0 if self.is_empty() else self.right() - self.left() + 1

    def height(self) -> float:
        return 0 if self.is_empty() else self.bottom() - self.top() + 1

    def area(self) -> float:
        return self.width() * self.height()

    def center(self) -> point:
        """The middle pixel."""
        left, top, right, bottom = self._corners
        return point(math.floor((left + right + 1) / 2), math.floor((top + bottom + 1) / 2))


class rectangle(drectangle):
    """A rectangle of whole pixels."""


def from_rgb(image: np.ndarray) -> np.ndarray:
    """A BGR view of an RGB or RGBA image. Anything else passes through, for the tracker to judge."""
    if isinstance(image, np.ndarray) and image.ndim == 3 and image.shape[2] in (3, 4):
        return image[..., 2::-1]
    return image
