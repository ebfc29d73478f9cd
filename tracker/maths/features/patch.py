"""Resampling a window of a frame to a patch of fixed size, at a cost that depends on the patch alone."""

import math
from typing import NamedTuple

import numpy as np

from tracker.base.box import Box
from tracker.maths.compute.jit import exact_kernel, f32, helper
from tracker.maths.compute.lanes import LANES, Lanes, load, load_pixels, store
from tracker.maths.compute.native import peek, prefetch
from tracker.maths.features.frame import Picture

_ROWS_AHEAD, _CACHE_LINE = 4, 64
_BRIGHTEST = 1e3  # Times white. Keeps squares and sums of wild float data finite.


class Pose(NamedTuple):
    """A rectangle by its centre and size, turned clockwise by `angle` radians."""

    x: float
    y: float
    w: float
    h: float
    angle: float = 0.0

    @classmethod
    def of(cls, box: Box) -> "Pose":
        """That of an upright box."""
        return cls(box.x + box.w / 2, box.y + box.h / 2, float(box.w), float(box.h))


@helper
def sizes_apart(a: Pose, b: Pose) -> float:
    """The distance between two centres, in units of the first one's size."""
    return math.sqrt(((a.x - b.x) ** 2 + (a.y - b.y) ** 2) / (a.w * a.h))


@exact_kernel
def sample(picture: Picture, window: Pose, patch: np.ndarray, first: int, columns: int) -> None:
    """Fill `columns` columns of `patch` (1 or 3 planes, height, width), from column `first`, with a window.

    It is bilinear, along rows and then between them. Past the frame, its border repeats.
    """
    if window.angle:
        _sample_turned(picture, window, patch, first, columns)
        return
    height, width, depth = picture.shape
    planes, rows, _ = patch.shape
    channels = 1 if depth == 1 else 3
    padded = -(-columns // LANES) * LANES
    across, right = np.empty((2, padded), np.int64), np.empty(padded, f32)
    down, lower = np.empty((2, rows), np.int64), np.empty(rows, f32)
    _taps(window.x, window.w, columns, width, picture.strides[1], across, right)
    _taps(window.y, window.h, rows, height, picture.strides[0], down, lower)
    packed = picture.kind == 0 and picture.strides[1] > 0 and (depth == 1 or picture.strides[2] == 1)
    lines = np.empty((2, 3, padded), f32)
    held = np.empty(2, np.int64)  # The frame's row in each line, kept for the patch's next row.
    held[0] = held[1] = -1
    for row in range(rows):
        top = 1 if held[1] == picture.start + down[0, row] else 0
        for side in range(2):
            slot, start = top ^ side, picture.start + down[side, row]
            if held[slot] == start:
                continue
            held[slot] = start
            # A word that starts at the frame's last pixel would reach past its memory.
            if packed and start + across[1, -1] + 4 <= picture.memory.size:
                ahead = picture.start + down[side, min(row + _ROWS_AHEAD, rows - 1)]
                _prefetch_row(np.intp(picture.memory.ctypes.data) + ahead, across)
                _read_bytes(picture.memory, start, channels, planes, across, right, lines[slot])
            else:
                _read_values(picture, start, channels, planes, across, right, lines[slot])
        for plane in range(planes):
            line, place = min(plane, channels - 1), (plane * rows + row) * patch.shape[2] + first
            for i in range(0, columns, LANES):
                above = load(lines, (3 * top + line) * padded + i)
                below = load(lines, (3 - 3 * top + line) * padded + i)
                store(patch, place + i, _blend(above, below, lower[row]) * f32(1 / 255), columns - i)


@exact_kernel
def _taps(
    centre: float, extent: float, count: int, limit: int, stride: int, taps: np.ndarray, weights: np.ndarray
) -> None:
    """The byte offsets of the two pixels round each sample along an axis, and the second's weight."""
    step = extent / count
    for i in range(weights.size):
        before, after, weight = _neighbours(centre - 0.5 + (i + (1 - count) / 2) * step, step, limit)
        taps[0, i], taps[1, i], weights[i] = before * stride, after * stride, weight


@helper
def _neighbours(position: float, step: float, limit: int) -> tuple[int, int, float]:
    """When shrinking, the two pixels move apart, which tames aliasing at no extra cost."""
    spacing = max(math.floor(step / 2 + 0.5), 1)
    first = math.floor(position - (spacing - 1) / 2)
    return (
        min(max(first, 0), limit - 1),
        min(max(first + spacing, 0), limit - 1),
        (position - first) / spacing,
    )


@helper
def _prefetch_row(address: int, taps: np.ndarray) -> None:
    """A new frame is not in the cache, and the processor does not foresee a step from row to row."""
    start, stop = address + taps[0, 0], address + taps[1, -1] + _CACHE_LINE
    for line in range(start, stop, max(_CACHE_LINE, (stop - start) // taps.shape[1])):
        prefetch(line)


@helper
def _read_bytes(
    memory: np.ndarray,
    start: int,
    channels: int,
    planes: int,
    taps: np.ndarray,
    right: np.ndarray,
    line: np.ndarray,
) -> None:
    """One row of 8-bit pixels whose channels adjoin."""
    for i in range(0, right.size, LANES):
        a, b = load_pixels(memory, start, taps, i), load_pixels(memory, start, taps, right.size + i)
        share = load(right, i)
        blue = _blend(a[0], b[0], share)
        if channels == 3:
            green, red = _blend(a[1], b[1], share), _blend(a[2], b[2], share)
            if planes == 1:
                blue = _luma(blue, green, red)
            else:
                store(line, right.size + i, green, LANES)
                store(line, 2 * right.size + i, red, LANES)
        store(line, i, blue, LANES)


@exact_kernel
def _read_values(
    picture: Picture,
    start: int,
    channels: int,
    planes: int,
    taps: np.ndarray,
    right: np.ndarray,
    line: np.ndarray,
) -> None:
    """One row of any type and strides. For 8-bit values it equals `_read_bytes` to the bit."""
    for channel in range(channels):
        first = start + channel * picture.strides[2]
        for i in range(right.size):
            line[channel, i] = _between(picture, first + taps[0, i], first + taps[1, i], right[i])
    for i in range(right.size if channels > planes else 0):
        line[0, i] = _luma(line[0, i], line[1, i], line[2, i])


@exact_kernel
def _sample_turned(picture: Picture, window: Pose, patch: np.ndarray, first: int, columns: int) -> None:
    height, width, depth = picture.shape
    planes, rows, _ = patch.shape
    step_x, step_y = window.w / columns, window.h / rows
    cos, sin, step = math.cos(window.angle), math.sin(window.angle), min(step_x, step_y)
    row_bytes, column_bytes, channel_bytes = picture.strides
    values = np.empty(3, f32)
    for row in range(rows):
        for column in range(columns):
            u, v = (column + (1 - columns) / 2) * step_x, (row + (1 - rows) / 2) * step_y
            left, right, across = _neighbours(window.x - 0.5 + cos * u - sin * v, step, width)
            top, bottom, down = _neighbours(window.y - 0.5 + sin * u + cos * v, step, height)
            for channel in range(3):
                a = picture.start + min(channel, depth - 1) * channel_bytes + left * column_bytes
                b = a + (right - left) * column_bytes
                above = _between(picture, a + top * row_bytes, b + top * row_bytes, f32(across))
                below = _between(picture, a + bottom * row_bytes, b + bottom * row_bytes, f32(across))
                values[channel] = _blend(above, below, f32(down)) * f32(1 / 255)
            for plane in range(planes):
                grey = _luma(values[0], values[1], values[2])
                patch[plane, row, first + column] = grey if planes == 1 else values[plane]


@helper
def _between(picture: Picture, first: int, second: int, share: f32) -> f32:
    """A blend of the values at two byte offsets, with white at 255."""
    return _blend(_level(picture, first), _level(picture, second), share)


@helper
def _blend(a: Lanes, b: Lanes, share: Lanes) -> Lanes:
    return a + (b - a) * share


@helper
def _level(picture: Picture, at: int) -> f32:
    memory, kind = picture.memory, picture.kind
    if kind == 0:
        return f32(peek(memory, at, np.uint8))
    if kind == 1:
        value = float(peek(memory, at, np.int8))
    elif kind == 2:
        value = float(peek(memory, at, np.uint16))
    elif kind == 3:
        value = float(peek(memory, at, np.int16))
    elif kind == 4:
        value = float(peek(memory, at, np.uint32))
    elif kind == 5:
        value = float(peek(memory, at, np.int32))
    elif kind == 6:
        value = float(peek(memory, at, np.uint64))
    elif kind == 7:
        value = float(peek(memory, at, np.int64))
    elif kind == 8:
        value = float(peek(memory, at, np.float32))
    else:
        value = peek(memory, at, np.float64)
    level = (value - picture.levels[0]) * picture.levels[1]
    return f32(level * 255) if abs(level) <= _BRIGHTEST else f32(0)  # NaN and infinity read as black.


@helper
def _luma(blue: f32, green: f32, red: f32) -> f32:
    """In a form that leaves grey exactly as it is."""
    return blue + f32(0.587) * (green - blue) + f32(0.299) * (red - blue)
