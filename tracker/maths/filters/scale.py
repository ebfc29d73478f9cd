"""The target's size, shape and angle against a template, after DSST (Danelljan et al., 2014).

Tiles are cut a step larger and smaller, wider and taller, and turned each way. The difference of each pair is
how the features change along that axis, so one Gauss-Newton step aligns the middle tile with the template.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.maths.compute.jit import f32, index, kernel
from tracker.maths.features.frame import Picture
from tracker.maths.features.hog import CELL
from tracker.maths.features.orientation import ORIENTATION_CHANNELS, orientation_channels
from tracker.maths.features.patch import Pose, sample
from tracker.maths.filters.response import blend, dot

STEP = 0.06  # The logarithm of a tile's zoom, or its turn in radians.
SIDE = 8  # Cells a side of each tile.
MARGIN = 1.4  # A tile takes in the target's outline too.
_CELLS = SIDE * SIDE
_LONGEST = 1.5  # Steps. The slope says nothing about what lies further off.
_FADE = (np.outer(*[np.hanning(SIDE + 2)[1:-1]] * 2) ** 0.3).ravel().astype(f32)
# Growth across, growth down and turn, along each axis: none, size, shape and angle.
_AXES = np.array([(0.0, 0.0, 0.0), (1.0, 1.0, 0.0), (1.0, -1.0, 0.0), (0.0, 0.0, 1.0)])


class Sizes(NamedTuple):
    """What `cut_tiles` gives, as a running mean and for this frame."""

    template: np.ndarray
    latest: np.ndarray
    steps: np.ndarray  # What `align` found, along each axis.


def empty_sizes(rotation: bool) -> Sizes:
    """Room for the middle tile, and for the axes of size, shape and perhaps angle."""
    template, latest = np.zeros((2, 3 + rotation, ORIENTATION_CHANNELS * _CELLS), f32)
    return Sizes(template, latest, np.zeros(3))


@kernel
def cut_tiles(picture: Picture, pose: Pose, out: np.ndarray) -> None:
    """Write the features of the middle tile, of length 1, and in the next rows their slope on each axis."""
    side, tiles = SIDE * CELL, 2 * len(out) - 1
    strip, channels = (
        np.empty((1, side, tiles * side), f32),
        np.empty((ORIENTATION_CHANNELS, tiles * _CELLS), f32),
    )
    for t in range(tiles):
        axis, step = (t + 1) // 2, STEP if t % 2 else -STEP
        w, h = (
            pose.w * MARGIN * math.exp(step * _AXES[axis, 0]),
            pose.h * MARGIN * math.exp(step * _AXES[axis, 1]),
        )
        sample(picture, Pose(pose.x, pose.y, w, h, pose.angle + step * _AXES[axis, 2]), strip, t * side, side)
    orientation_channels(strip, channels)
    tile, gain = np.empty(out.shape[1], f32), 1.0
    for t in range(tiles):
        for k in range(ORIENTATION_CHANNELS):
            total, first = f32(0), index(k * _CELLS)
            for row in range(SIDE):
                for column in range(SIDE):
                    value = channels[k, index((row * tiles + t) * SIDE + column)]
                    tile[first + index(row * SIDE + column)] = value
                    total += value
            for i in range(index(_CELLS)):
                tile[first + i] = (tile[first + i] - total * f32(1 / _CELLS)) * _FADE[i]
        if not t:  # One gain for all, or the tile with the least background would always win.
            gain = 1 / math.sqrt(dot(tile, tile) + 1e-6)
        weight, line = f32(gain * (1.0 if not t else 0.5 if t % 2 else -0.5)), out[(t + 1) // 2]
        for i in range(tile.size):
            line[i] = weight * tile[i] + (line[i] if t and not t % 2 else f32(0))


@kernel
def align(sizes: Sizes, caution: float) -> None:
    """Find the steps that match the latest tiles to the template.

    A step counts by the correlation of the two slopes to the power `caution`, since a target that bends says
    little about its size.
    """
    known, tiles, steps = sizes
    for t in range(1, len(tiles)):
        slope = (dot(known[0], tiles[t]) - dot(tiles[0], known[t])) / 2
        curve = math.sqrt((dot(known[t], known[t]) + 1e-4) * (dot(tiles[t], tiles[t]) + 1e-4))
        trust = max(dot(known[t], tiles[t]) / curve, 0.01) ** caution
        steps[t - 1] = min(max(slope / curve * trust, -_LONGEST), _LONGEST)


@kernel
def learn_tiles(sizes: Sizes, rate: float) -> None:
    """Blend in the latest tiles as they would be after the steps. The middle tile is changed on the way."""
    template, tiles, steps = sizes
    for t in range(1, len(tiles)):
        step = f32(steps[t - 1])
        for i in range(tiles.shape[1]):
            tiles[0, i] += step * tiles[t, i]
    blend(template.reshape(-1), tiles.reshape(-1), rate)
