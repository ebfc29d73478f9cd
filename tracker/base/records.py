"""What a source gives: frames, and the size of their pixels."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class PixelSize:
    """A pixel's sides. Without a real unit, only their ratio is known."""

    width: float = 1.0
    height: float = 1.0
    unit: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """A picture as decoded, with its number from 0 and the time at which it was taken, in seconds."""

    index: int
    time: float
    image: np.ndarray
