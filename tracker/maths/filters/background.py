"""The background: a picture of the scene without the target, which tells what moves before a still camera.

It is kept on a lattice of points that are fixed to the frame, over an area that follows the search window.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tracker.maths.compute.jit import f32, helper, index, kernel
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample

SIDE = 48
_POINTS = SIDE * SIDE
CHANGE = f32(0.05)  # Of white. A difference from the background counts from this, and in full at twice this.
_BUSY = 0.2  # With more than this share of the surroundings changed, the camera has moved.
_KEEP_OUT = 0.6  # The background learns nothing within this many box sides of the target's centre.
_RESIZED = 1.3

# The lattice's steps in pixels, its first column and row, whether the camera has kept still,
# and how many points under the target differ from what they showed when the background was started.
_LATTICE = np.dtype(
    [("step_x", float), ("step_y", float), ("column", int), ("row", int), ("still", int), ("stirred", int)]
)


class Background(NamedTuple):
    """The scene's colours, (planes, points), and 1 where they are known."""

    colours: np.ndarray
    known: np.ndarray
    lattice: np.ndarray


class Difference(NamedTuple):
    """One frame's colours, and how far each differs from the background: 0 to 1, or -1 if not known."""

    colours: np.ndarray
    change: np.ndarray
    lattice: np.ndarray


def empty_lattice(planes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of a `Background` or a `Difference`."""
    return np.zeros((planes, _POINTS), f32), np.zeros(_POINTS, f32), np.zeros(1, _LATTICE)


@kernel
def start_background(picture: Picture, window: Pose, pose: Pose, background: Background) -> None:
    """Forget the background, and take all that is round the target for background."""
    lattice = background.lattice[0]
    lattice.step_x, lattice.step_y = window.w / SIDE, window.h / SIDE
    _cut(picture, window, background.lattice, background.colours)
    left, right, top, bottom = _kept_out(lattice, pose)
    for row in range(SIDE):
        for column in range(SIDE):
            background.known[row * SIDE + column] = not (top <= row <= bottom and left <= column <= right)


@kernel
def compare(picture: Picture, window: Pose, background: Background, seen: Difference) -> bool:
    """Fill `seen`. True if the camera has kept still."""
    old, new = background.lattice[0], seen.lattice[0]
    new.step_x, new.step_y, new.still, new.stirred = old.step_x, old.step_y, 0, 0
    if window.angle:
        return False
    _cut(picture, window, seen.lattice, seen.colours)
    change, line = seen.change, np.empty(SIDE, f32)
    change.fill(-1)
    right, down = new.column - old.column, new.row - old.row
    first, count = max(-right, 0), max(SIDE - abs(right), 0)
    for row in range(max(-down, 0), min(SIDE - down, SIDE) if count else 0):
        here, there = index(row * SIDE + first), index((row + down) * SIDE + first + right)
        line.fill(0)
        stirred = 0
        for plane in range(len(seen.colours)):
            for i in range(index(count)):
                line[i] = max(
                    line[i], abs(seen.colours[plane, here + i] - background.colours[plane, there + i])
                )
        for i in range(index(count)):
            share = min(max(line[i] * (f32(1) / CHANGE) - f32(1), f32(0)), f32(1))
            change[here + i] = share if background.known[there + i] else f32(-1)
            stirred += (share == 1) & (background.known[there + i] == 0)
        new.stirred += stirred
    known = changed = f32(0)
    for i in range(change.size):
        known += f32(change[i] >= 0)
        changed += max(change[i], f32(0))
    new.still = changed <= _BUSY * known
    return new.still > 0


@kernel
def keep_what_moved(seen: Difference, window: Pose, columns: int, floor: float, weights: np.ndarray) -> None:
    """Give each cell of the window a weight from `floor`, for background, to 1, for what may have moved."""
    lattice, rows = seen.lattice[0], weights.size // columns
    grown, across = np.empty(_POINTS, f32), np.empty(_POINTS, f32)
    _spread(seen.change, 1, across)
    _spread(across, SIDE, grown)
    column_of = np.empty(columns, np.int64)
    for column in range(columns):
        x = window.x + ((column + 0.5) / columns - 0.5) * window.w
        column_of[column] = min(max(int(x / lattice.step_x - lattice.column), 0), SIDE - 1)
    for row in range(rows):
        y = window.y + ((row + 0.5) / rows - 0.5) * window.h
        start = min(max(int(y / lattice.step_y - lattice.row), 0), SIDE - 1) * SIDE
        for column in range(columns):
            weights[index(row * columns + column)] = (
                f32(floor) + f32(1 - floor) * grown[index(start + column_of[column])]
            )


@helper
def _spread(source: np.ndarray, step: int, out: np.ndarray) -> None:
    """An edge's features reach past its pixels, so what moved grows by one point."""
    for i in range(step):
        out[i], out[-1 - i] = abs(source[i]), abs(source[-1 - i])
    for i in range(index(source.size - 2 * step)):
        total = abs(source[i]) + abs(source[i + index(step)]) + abs(source[i + index(2 * step)])
        out[i + index(step)] = min(total, f32(1))


@kernel
def learn_background(
    picture: Picture, window: Pose, pose: Pose, seen: Difference, rate: float, background: Background
) -> None:
    """Slide the background to where `seen` was cut, and blend in all that is clear of the target."""
    old, new = background.lattice[0], seen.lattice[0]
    zoom = window.w / (SIDE * old.step_x), window.h / (SIDE * old.step_y)
    if not new.still or max(zoom) > _RESIZED or min(zoom) < 1 / _RESIZED:
        start_background(picture, window, pose, background)
        return
    left, right, top, bottom = _kept_out(new, pose)
    shift, rates = (new.row - old.row) * SIDE + new.column - old.column, np.empty(_POINTS, f32)
    for i in range(_POINTS):
        rates[i] = f32(1) if seen.change[i] < 0 else f32(rate)
        background.known[i] = 1
    for row in range(max(top, 0), min(bottom + 1, SIDE)):
        for i in range(row * SIDE + max(left, 0), row * SIDE + min(right + 1, SIDE)):
            rates[i], background.known[i] = 0, seen.change[i] >= 0
    slid, first = np.zeros(_POINTS, f32), max(-shift, 0)
    for plane in range(len(background.colours)):
        for i in range(index(max(_POINTS - abs(shift), 0))):
            slid[index(first) + i] = background.colours[plane, index(first + shift) + i]
        for i in range(slid.size):
            background.colours[plane, i] = slid[i] + rates[i] * (seen.colours[plane, i] - slid[i])
    old.column, old.row = new.column, new.row


@kernel
def _cut(picture: Picture, window: Pose, lattices: np.ndarray, colours: np.ndarray) -> None:
    """Centre the lattice on a window, to the nearest step, and sample it."""
    lattice = lattices[0]
    lattice.column = math.floor(window.x / lattice.step_x + 0.5) - SIDE // 2
    lattice.row = math.floor(window.y / lattice.step_y + 0.5) - SIDE // 2
    x, y = (lattice.column + SIDE / 2) * lattice.step_x, (lattice.row + SIDE / 2) * lattice.step_y
    area = Pose(x, y, SIDE * lattice.step_x, SIDE * lattice.step_y, 0.0)
    sample(picture, area, colours.reshape(len(colours), SIDE, SIDE), 0, SIDE)


@helper
def _kept_out(lattice: Any, pose: Pose) -> tuple[int, int, int, int]:
    """The first and last column, and row, that the target may cover."""
    x, y = pose.x / lattice.step_x - lattice.column, pose.y / lattice.step_y - lattice.row
    w, h = _KEEP_OUT * pose.w / lattice.step_x, _KEEP_OUT * pose.h / lattice.step_y
    return math.floor(x - w), math.floor(x + w), math.floor(y - h), math.floor(y + h)
