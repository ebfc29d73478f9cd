"""How far the whole picture has shifted, as it does when the camera turns."""

from typing import NamedTuple

import numpy as np

from tracker.maths.compute.jit import f32, helper, kernel
from tracker.maths.compute.lanes import LANES, load, pair_sums, store
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample

SIDE = 44  # The frame is shrunk to this many cells each way,
REACH = 6  # and is sought this many to either side.
_INNER = SIDE - 2 * REACH  # A whole number of lanes.
_NOISE = 2e-5 * _INNER**2  # A smaller rise in the squared difference says nothing.


class Pan(NamedTuple):
    """An earlier frame, shrunk, and how far right and down the picture had shifted by then, in pixels."""

    cells: np.ndarray
    shift: np.ndarray


def empty_pan() -> Pan:
    """For `follow_pan` to fill."""
    return Pan(np.zeros((SIDE, SIDE), f32), np.zeros(2))


@kernel
def follow_pan(picture: Picture, pan: Pan, restart: bool) -> tuple[float, float]:
    """How far right and down the picture has shifted since the last `restart`."""
    (height, width, _), fine = picture.shape, np.empty((1, 2 * SIDE, 2 * SIDE), f32)
    sample(picture, Pose(width / 2, height / 2, float(width), float(height), 0.0), fine, 0, 2 * SIDE)
    cells = np.empty((SIDE, SIDE), f32)
    for row in range(SIDE):
        upper, lower = fine[0, 2 * row], fine[0, 2 * row + 1]
        for i in range(SIDE):
            cells[row, i] = f32(0.25) * (upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1])
    right, down = (0.0, 0.0) if restart else _best_shift(pan.cells, cells)
    x = 0.0 if restart else pan.shift[0] + right * width / SIDE
    y = 0.0 if restart else pan.shift[1] + down * height / SIDE
    # The earlier frame is kept while the camera rests, so that small errors do not add up.
    if restart or max(abs(right), abs(down)) >= 1:
        pan.shift[0], pan.shift[1] = x, y
        for row in range(SIDE):
            for i in range(SIDE):
                pan.cells[row, i] = cells[row, i]
    return x, y


@kernel
def _best_shift(before: np.ndarray, now: np.ndarray) -> tuple[float, float]:
    """In cells, right and down, by least squares."""
    right = down = 0
    least = _cost(before, now, right, down)
    # Most cameras rest, and then any shift fits far worse than none.
    if 2 * least > min(_cost(before, now, right + 1, down), _cost(before, now, right, down + 1)):
        least -= _NOISE
        for row in range(1 - REACH, REACH):
            for column in range(1 - REACH, REACH):
                cost = _cost(before, now, column, row)
                if cost < least:
                    right, down, least = column, row, cost
    middle = _cost(before, now, right, down)
    across = _vertex(_cost(before, now, right - 1, down), middle, _cost(before, now, right + 1, down))
    lower = _vertex(_cost(before, now, right, down - 1), middle, _cost(before, now, right, down + 1))
    return right + across, down + lower


@kernel
def _cost(before: np.ndarray, now: np.ndarray, right: int, down: int) -> float:
    """The squared difference between the middle of `before` and that part of `now`, so shifted."""
    totals = 0 * load(before, 0)
    for row in range(REACH, REACH + _INNER):
        for place in range(row * SIDE + REACH, row * SIDE + REACH + _INNER, LANES):
            difference = load(before, place) - load(now, place + down * SIDE + right)
            totals = totals + difference * difference
    for _ in range(3):
        totals = pair_sums(totals, totals)
    total = np.empty(1, f32)
    store(total, 0, totals, 1)
    return float(total[0])


@helper
def _vertex(before: float, middle: float, after: float) -> float:
    """Where a parabola through three costs is lowest, from -1 to 1."""
    return min(max((before - after) / (2 * (max(before + after - 2 * middle, 0.0) + _NOISE)), -1.0), 1.0)
