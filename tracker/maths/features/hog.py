"""Felzenszwalb's 31-channel histograms of oriented gradients (fHOG), on cells of 4×4 pixels.

Channels 0-17 are signed orientations, 18-26 unsigned ones and 27-30 gradient energy. The outermost pixels,
which have no central difference, do not vote. Inner loops are long and branch-free, so that they vectorise.
"""

import math

import numpy as np

from tracker.maths.compute.jit import f32, helper, index, kernel
from tracker.maths.compute.lanes import LANES, Lanes, load, store, where_greater
from tracker.maths.compute.native import rolled

CELL = 4
HOG_CHANNELS = 31
_BINS = 18
_CLIP = f32(0.2)
_EPSILON = f32(1e-4)
_TAN_10, _TAN_30, _TAN_50, _TAN_70 = (f32(math.tan(math.radians(angle))) for angle in (10, 30, 50, 70))


@kernel
def fhog(patch: np.ndarray, out: np.ndarray) -> None:
    """Write the fHOG of `patch` (planes, height, width) into the first 31 rows of (channels, cells)."""
    _histograms(patch, out)
    _normalise(out, patch.shape[1] // CELL, patch.shape[2] // CELL)


@kernel
def _histograms(patch: np.ndarray, out: np.ndarray) -> None:
    """Sum gradient magnitudes by orientation: hard in angle, bilinear in space."""
    _, height, width = patch.shape
    rows, columns = height // CELL, width // CELL
    # A band is the four pixel rows between two rows of cell centres, and votes for just those two.
    # Votes are kept apart by their place among the four pixels between two columns of centres, so that
    # the scattered adds do not wait for each other and the sum along x runs over contiguous memory.
    stride = columns + 1
    size = _BINS * stride
    votes, pooled = np.zeros((2, CELL * size + 1), f32), np.empty(size, f32)
    places, halves = np.empty(CELL * width, np.int32), np.empty(CELL * width, f32)
    for k in range(rolled(CELL)):
        for x in range(width):
            places[index(k * width + x)] = (x + 2) % CELL * size + (x + 2) // CELL
            halves[index(k * width + x)] = 0.5 if 0 < x < width - 1 else 0
    dx, dy = np.empty(CELL * width, f32), np.empty(CELL * width, f32)
    magnitudes, slots = np.empty(CELL * width, f32), np.empty(CELL * width, np.uint32)
    for band in range(rows + 1):
        first, last = max(CELL * band - 2, 1), min(CELL * band + 2, height - 1)
        count = (last - first) * width
        for start in range(0, count, LANES):
            i = min(start, count - LANES)
            across, down = strongest_gradient(patch, first * width + i)
            store(dx, i, across, LANES)
            store(dy, i, down, LANES)
        for i in range(count):
            magnitudes[i] = np.sqrt(dx[i] * dx[i] + dy[i] * dy[i]) * halves[i]
            slots[i] = np.int32(_orientation(dx[i], dy[i]) * f32(stride)) + places[i]
        upper, lower = votes[band % 2], votes[1 - band % 2]
        for y in range(first, last):
            share = f32((y + 2) % CELL / CELL + 1 / 8)
            for x in range(width):
                pixel = index((y - first) * width + x)
                slot, magnitude = slots[pixel], magnitudes[pixel]
                lower[slot] += magnitude * share
                upper[slot] += magnitude * (f32(1) - share)
        if band > 0:
            _pool_columns(upper, pooled)
            for b in range(rolled(_BINS)):
                for column in range(columns):
                    out[b, index((band - 1) * columns + column)] = pooled[index(b * stride + column)]
        for i in range(upper.size):
            upper[i] = 0


@helper
def strongest_gradient(patch: np.ndarray, place: int) -> tuple[Lanes, Lanes]:
    """Central differences from a place in the first plane on, from the plane where they are largest."""
    planes, height, width = patch.shape
    dx, dy = (
        load(patch, place + 1) - load(patch, place - 1),
        load(patch, place + width) - load(patch, place - width),
    )
    for _ in range(2 if planes == 3 else 0):
        place += height * width
        x, y = (
            load(patch, place + 1) - load(patch, place - 1),
            load(patch, place + width) - load(patch, place - width),
        )
        new, old = x * x + y * y, dx * dx + dy * dy
        dx, dy = where_greater(new, old, x, dx), where_greater(new, old, y, dy)
    return dx, dy


@helper
def _orientation(dx: f32, dy: f32) -> f32:
    """The nearest multiple of 20°, found by comparing slopes instead of by arctangent."""
    run, rise = abs(dx), abs(dy)
    step = f32(rise > _TAN_10 * run) + f32(rise > _TAN_30 * run)
    step += f32(rise > _TAN_50 * run) + f32(rise > _TAN_70 * run)
    step = f32(9) - step if (-dx if dy < 0 else dx) < 0 else step
    step += f32(9) if dy < 0 else f32(0)
    return f32(0) if step == f32(_BINS) else step


@helper
def _pool_columns(votes: np.ndarray, pooled: np.ndarray) -> None:
    """A cell takes the eight pixel columns nearest its centre, weighted 1, 3, 5, 7, 7, 5, 3, 1 eighths."""
    size, one = index(pooled.size), index(1)
    second, third, fourth = size, size + size, size + size + size
    for i in range(size):
        total = votes[i] + votes[fourth + i + one] + f32(3) * (votes[second + i] + votes[third + i + one])
        total += f32(5) * (votes[third + i] + votes[second + i + one])
        pooled[i] = (total + f32(7) * (votes[fourth + i] + votes[i + one])) * f32(1 / 8)


@kernel
def _normalise(out: np.ndarray, rows: int, columns: int) -> None:
    """Divide each cell by the energy of each of the four 2×2 blocks that hold it, clip, and sum."""
    cells, stride = rows * columns, columns + 2
    energy, padded = np.zeros(cells, f32), np.zeros((rows + 2) * stride + 1, f32)
    for b in range(rolled(9)):
        for i in range(cells):
            unsigned = out[b, i] + out[b + 9, i]
            out[18 + b, i] = unsigned
            energy[i] += unsigned * unsigned
    for row in range(rows + 2):
        source = min(max(row - 1, 0), rows - 1) * columns
        for column in range(columns):
            padded[index(row * stride + column + 1)] = energy[index(source + column)]
        padded[row * stride], padded[row * stride + columns + 1] = (
            energy[source],
            energy[source + columns - 1],
        )
    blocks = np.empty((rows + 1) * stride, f32)
    for i in range(blocks.size):
        below = padded[index(i + stride)] + padded[index(i + stride + 1)]
        blocks[i] = f32(1) / np.sqrt(padded[i] + padded[i + 1] + below + _EPSILON)
    norms, texture = np.empty((4, cells), f32), np.zeros((4, cells), f32)
    for k in range(rolled(4)):
        for row in range(rows):
            source = (row + k // 2) * stride + k % 2
            for column in range(columns):
                norms[k, index(row * columns + column)] = blocks[index(source + column)]
    for b in range(rolled(27)):
        signed = f32(0.2357) if b < _BINS else f32(0)
        for i in range(cells):
            value = out[b, i]
            v0, v1 = min(value * norms[0, i], _CLIP), min(value * norms[1, i], _CLIP)
            v2, v3 = min(value * norms[2, i], _CLIP), min(value * norms[3, i], _CLIP)
            out[b, i] = f32(0.5) * (v0 + v1 + v2 + v3)
            texture[0, i] += signed * v0
            texture[1, i] += signed * v1
            texture[2, i] += signed * v2
            texture[3, i] += signed * v3
    for k in range(rolled(4)):
        for i in range(cells):
            out[27 + k, i] = texture[k, i]
